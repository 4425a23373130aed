-- The tables of a store. docs/internals/store.md describes them. A table that a store lacks is added
-- when it is opened for writing, and reads as empty until then.
PRAGMA application_id = 0x4a495453;
PRAGMA user_version = 1;

CREATE TABLE IF NOT EXISTS explorations (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL UNIQUE DEFAULT (hex(randomblob(16))),
    revision INTEGER NOT NULL DEFAULT 0,
    updated INTEGER,
    key TEXT NOT NULL,
    machine TEXT NOT NULL,
    name TEXT NOT NULL,
    goal TEXT NOT NULL,
    status TEXT,
    reason TEXT,
    unit TEXT,
    live INTEGER,
    family INTEGER,
    budget REAL,
    spent REAL,
    trials INTEGER,
    doubts TEXT
);
CREATE INDEX IF NOT EXISTS explorations_by_key ON explorations (key, machine);

CREATE TABLE IF NOT EXISTS preparations (
    exploration INTEGER PRIMARY KEY REFERENCES explorations ON DELETE CASCADE,
    preparation BLOB
);

CREATE TABLE IF NOT EXISTS inputs (
    exploration INTEGER PRIMARY KEY REFERENCES explorations ON DELETE CASCADE,
    documents TEXT
);

CREATE TABLE IF NOT EXISTS methods (
    exploration INTEGER REFERENCES explorations ON DELETE CASCADE,
    method INTEGER,
    identity TEXT NOT NULL,
    name TEXT NOT NULL,
    tier TEXT NOT NULL,
    share REAL,
    plan_target TEXT,
    offered INTEGER,
    doubts TEXT,
    PRIMARY KEY (exploration, method)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS decisions (
    exploration INTEGER REFERENCES explorations ON DELETE CASCADE,
    method INTEGER,
    decision INTEGER,
    document TEXT NOT NULL,
    PRIMARY KEY (exploration, method, decision)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS experiments (
    exploration INTEGER REFERENCES explorations ON DELETE CASCADE,
    method INTEGER,
    experiment INTEGER,
    changes TEXT NOT NULL,
    variant TEXT NOT NULL,
    outcome TEXT NOT NULL,
    detail TEXT,
    code_hash INTEGER,
    code_size INTEGER,
    num_cse INTEGER,
    perf_score REAL,
    PRIMARY KEY (exploration, method, experiment)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS listings (
    exploration INTEGER REFERENCES explorations ON DELETE CASCADE,
    method INTEGER,
    code_hash INTEGER,
    listing BLOB,
    PRIMARY KEY (exploration, method, code_hash)
);

CREATE TABLE IF NOT EXISTS slices (
    exploration INTEGER REFERENCES explorations ON DELETE CASCADE,
    method INTEGER,
    slice INTEGER,
    block INTEGER NOT NULL,
    experiment INTEGER NOT NULL,
    cost REAL NOT NULL,
    PRIMARY KEY (exploration, method, slice)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS readings (
    exploration INTEGER REFERENCES explorations ON DELETE CASCADE,
    method INTEGER,
    reading INTEGER,
    slice INTEGER NOT NULL,
    own INTEGER NOT NULL,
    rest INTEGER NOT NULL,
    total INTEGER NOT NULL,
    allocating INTEGER NOT NULL,
    PRIMARY KEY (exploration, method, reading)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS confirmations (
    exploration INTEGER REFERENCES explorations ON DELETE CASCADE,
    confirmation INTEGER,
    experiments TEXT NOT NULL,
    state TEXT NOT NULL,
    detail TEXT,
    voids INTEGER,
    planned_look INTEGER,
    PRIMARY KEY (exploration, confirmation)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS pairs (
    exploration INTEGER REFERENCES explorations ON DELETE CASCADE,
    confirmation INTEGER,
    pair INTEGER,
    default_cost REAL NOT NULL,
    variant_cost REAL NOT NULL,
    same_code INTEGER,
    seconds REAL,
    PRIMARY KEY (exploration, confirmation, pair)
) WITHOUT ROWID;

CREATE TABLE IF NOT EXISTS runs (
    id INTEGER PRIMARY KEY,
    uuid TEXT NOT NULL UNIQUE DEFAULT (hex(randomblob(16))),
    key TEXT NOT NULL,
    machine TEXT NOT NULL,
    document TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS runs_by_key ON runs (key, machine);
