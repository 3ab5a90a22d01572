-- More of the ledger, for the protocols of unmodified devices.

CREATE TABLE guesses (tag BLOB PRIMARY KEY, day INTEGER NOT NULL, failed INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE highest (stem BLOB PRIMARY KEY, counter INTEGER NOT NULL) WITHOUT ROWID;
