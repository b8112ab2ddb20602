-- A joint is its line and number. `weld_key` is made of both; `number_key` and `name_key` are what people may type for it.
ALTER TABLE joints ADD line_name TEXT;
ALTER TABLE joints ADD number_key TEXT;
ALTER TABLE joints ADD name_key TEXT;
UPDATE joints SET number_key = weld_key, name_key = weld_key, outdated = 1;
CREATE INDEX joints_by_number ON joints (number_key);
CREATE INDEX joints_by_name ON joints (name_key);
CREATE INDEX joints_listed ON joints (id) WHERE listed IS NOT NULL;

-- What an import changed in the entry of a joint that had been inspected.
CREATE TABLE list_changes (
    id INTEGER PRIMARY KEY,
    joint INTEGER NOT NULL REFERENCES joints,
    change TEXT NOT NULL,
    at TEXT NOT NULL
);
CREATE INDEX list_changes_of_joint ON list_changes (joint);

-- A person said that what was filed under one number, such as W-001R1, is of another joint.
CREATE TABLE joins (
    joint INTEGER PRIMARY KEY REFERENCES joints,
    target INTEGER NOT NULL REFERENCES joints,
    name TEXT NOT NULL,
    at TEXT NOT NULL
);
CREATE INDEX joins_by_target ON joins (target);

-- The project's name, its client and its contractor, for the hand-over.
CREATE TABLE project (field TEXT PRIMARY KEY, text TEXT NOT NULL);
