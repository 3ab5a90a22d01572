# A made-up logistic model for score.mpc. A real one stays with its owner, who sends the parties only its encryption.
weights: [1.8, -0.25]  # per kilowatt, and per degree
bias: -1.5
