-- The ledger: the same at all parties that have committed the same step.

ALTER TABLE used ADD mark BLOB;
ALTER TABLE used ADD time INTEGER;

CREATE TABLE orders (id INTEGER PRIMARY KEY, mark BLOB NOT NULL UNIQUE, body BLOB NOT NULL);

CREATE TABLE groups (
    id INTEGER PRIMARY KEY,
    analysis TEXT NOT NULL,
    basis BLOB NOT NULL,
    key TEXT NOT NULL,
    label TEXT NOT NULL,
    state TEXT NOT NULL,  -- open; closing, when it takes no more records; or lost
    start REAL NOT NULL,  -- the end of its window, or its first record if that is later
    last REAL,  -- its latest record, if it has a window
    records INTEGER NOT NULL,
    held INTEGER NOT NULL DEFAULT 0,  -- those of its records that are in no partial aggregate
    devices INTEGER NOT NULL DEFAULT 1,
    version BLOB,  -- the digest of the step that wrote the partial aggregate
    partial BLOB
);
CREATE UNIQUE INDEX open_groups ON groups (analysis, key) WHERE state = 'open';
CREATE INDEX groups_by_start ON groups (analysis, state, start);

CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    grp INTEGER NOT NULL,
    device TEXT NOT NULL,
    folded INTEGER NOT NULL DEFAULT 0,
    version BLOB,
    partial BLOB,
    UNIQUE (grp, device)
);

CREATE TABLE held (id INTEGER PRIMARY KEY, grp INTEGER NOT NULL, device TEXT NOT NULL, tag BLOB NOT NULL, body BLOB NOT NULL);
CREATE INDEX held_by_group ON held (grp);

CREATE TABLE facts (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO facts SELECT name, (SELECT coalesce(max(number), 0) FROM batches WHERE done)
    FROM (SELECT 'done' AS name UNION SELECT 'batches');
INSERT INTO facts VALUES ('horizon', 0);

CREATE TABLE tallies (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
INSERT INTO tallies SELECT * FROM counters WHERE name = 'counted';
DELETE FROM counters WHERE name IN ('counted', 'batches');

CREATE TABLE steps (number INTEGER PRIMARY KEY, digest BLOB NOT NULL, content BLOB NOT NULL);
INSERT INTO steps SELECT number, digest, bodies FROM batches;
INSERT INTO settings SELECT 'pinned', number FROM batches WHERE NOT done;
DROP TABLE batches;

-- The party's own.

ALTER TABLE queue RENAME TO earlier_queue;
CREATE TABLE queue (
    id INTEGER PRIMARY KEY, body BLOB NOT NULL, slot BLOB NOT NULL, mark BLOB NOT NULL, time INTEGER, since REAL NOT NULL
);
INSERT INTO queue SELECT id, body, x'', randomblob(16), NULL, since FROM earlier_queue;
DROP TABLE earlier_queue;
CREATE INDEX queued_orders ON queue (id) WHERE slot = CAST('order' AS BLOB);
DELETE FROM settings WHERE name = 'terms';

ALTER TABLE outbox ADD published INTEGER NOT NULL DEFAULT 0;
CREATE INDEX outbox_by_state ON outbox (published);

CREATE TABLE suspects (device TEXT PRIMARY KEY, wrong_tag INTEGER NOT NULL, nonce_reuse INTEGER NOT NULL);

INSERT INTO settings SELECT 'halted', 'a key check failed' FROM settings WHERE name = 'distrusted';
