-- A joint is a weld number or, until one is given, a single inspection. `summary` is its row in the overview.
CREATE TABLE joints (
    id INTEGER PRIMARY KEY,
    weld_key TEXT UNIQUE,
    number TEXT,
    listed TEXT,
    waiting INTEGER NOT NULL DEFAULT 0,
    summary TEXT
);
CREATE INDEX joints_waiting ON joints (id) WHERE waiting;

-- One recording. It is `stale` while its report.html lags behind the register.
CREATE TABLE inspections (
    id TEXT PRIMARY KEY,
    joint INTEGER NOT NULL REFERENCES joints,
    sha256 TEXT NOT NULL,
    source TEXT NOT NULL,
    made TEXT NOT NULL,
    stale INTEGER NOT NULL DEFAULT 0,
    UNIQUE (sha256, source)
);
CREATE INDEX inspections_of_joint ON inspections (joint);
CREATE INDEX inspections_stale ON inspections (id) WHERE stale;

-- One result for a recording: its report.json without the profile, and the joint that it was filed under.
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY,
    inspection TEXT NOT NULL REFERENCES inspections,
    number INTEGER NOT NULL,
    joint INTEGER NOT NULL REFERENCES joints,
    folder TEXT NOT NULL,
    record TEXT NOT NULL,
    UNIQUE (inspection, number)
);
CREATE INDEX revisions_of_joint ON revisions (joint);

-- Repairs are decisions too.
CREATE TABLE decisions (
    id INTEGER PRIMARY KEY,
    inspection TEXT NOT NULL REFERENCES inspections,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    name TEXT NOT NULL,
    details TEXT NOT NULL,
    note TEXT NOT NULL,
    at TEXT NOT NULL
);
CREATE INDEX decisions_of_inspection ON decisions (inspection);

CREATE TABLE signatures (
    id INTEGER PRIMARY KEY,
    joint INTEGER NOT NULL REFERENCES joints,
    signature TEXT NOT NULL,
    verdict TEXT NOT NULL,
    basis TEXT NOT NULL,
    folder TEXT NOT NULL,
    sha256 TEXT NOT NULL
);
CREATE INDEX signatures_of_joint ON signatures (joint);

-- Each input's last run: the revision that it gave, or why it failed.
CREATE TABLE work (
    path BLOB PRIMARY KEY,
    stamp TEXT,
    bytes INTEGER,
    key TEXT,
    revision INTEGER REFERENCES revisions,
    listed TEXT,
    failure TEXT
);
CREATE INDEX work_by_size ON work (bytes);

-- Renames that a committed change still owes the folder.
CREATE TABLE moves (id INTEGER PRIMARY KEY, source TEXT NOT NULL, target TEXT NOT NULL);

CREATE TRIGGER decisions_stay BEFORE UPDATE ON decisions BEGIN SELECT RAISE(ABORT, 'decisions are only appended'); END;
CREATE TRIGGER decisions_last BEFORE DELETE ON decisions BEGIN SELECT RAISE(ABORT, 'decisions are only appended'); END;
CREATE TRIGGER signatures_stay BEFORE UPDATE ON signatures BEGIN SELECT RAISE(ABORT, 'signatures are only appended'); END;
CREATE TRIGGER signatures_last BEFORE DELETE ON signatures BEGIN SELECT RAISE(ABORT, 'signatures are only appended'); END;
CREATE TRIGGER revisions_stay BEFORE UPDATE OF record ON revisions BEGIN SELECT RAISE(ABORT, 'revisions are only appended'); END;
CREATE TRIGGER revisions_last BEFORE DELETE ON revisions BEGIN SELECT RAISE(ABORT, 'revisions are only appended'); END;
