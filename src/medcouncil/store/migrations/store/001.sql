-- Every row with a case's text names the consultation that owns it.

CREATE TABLE consultations (
    id TEXT PRIMARY KEY,
    created TEXT NOT NULL,
    asked INTEGER NOT NULL,  -- 1 if a user asked it directly, 0 if it is part of a run
    case_json TEXT NOT NULL,
    record TEXT NOT NULL     -- a Consultation as JSON, less its case and its events
);
CREATE INDEX consultations_asked ON consultations (created) WHERE asked;

CREATE TABLE events (
    consultation TEXT NOT NULL,
    position INTEGER NOT NULL,
    event TEXT NOT NULL,
    PRIMARY KEY (consultation, position)
);

-- The journal: each reply as it arrived, written before it is used.
CREATE TABLE replies (
    consultation TEXT NOT NULL,
    call TEXT NOT NULL,      -- a digest of the step, the seat and the whole request
    model TEXT NOT NULL,
    text TEXT NOT NULL,
    failure TEXT,
    prompt_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    cost_usd REAL,
    seconds REAL NOT NULL
);
CREATE INDEX replies_by_consultation ON replies (consultation);

-- Calls that gave no usable reply, and that a later step went on without.
CREATE TABLE abstentions (
    consultation TEXT NOT NULL,
    call TEXT NOT NULL,
    failure TEXT NOT NULL,
    PRIMARY KEY (consultation, call)
);

CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    created TEXT NOT NULL,
    record TEXT NOT NULL     -- an Evaluation as JSON, less its cases
);

CREATE TABLE run_cases (
    run TEXT NOT NULL,
    consultation TEXT,       -- null for an answer that another program saved
    result TEXT NOT NULL     -- a CaseResult as JSON
);
CREATE INDEX run_cases_by_run ON run_cases (run);

-- What retrieval gave a consultation, so that a resume shows the same.
CREATE TABLE lookups (
    consultation TEXT NOT NULL,
    lookup TEXT NOT NULL,
    found TEXT NOT NULL,     -- JSON
    PRIMARY KEY (consultation, lookup)
);

CREATE TABLE experience_stores (
    name TEXT PRIMARY KEY,
    embedding_model TEXT NOT NULL
);

-- In the order of filing, which is the order of rowid.
CREATE TABLE experience (
    store TEXT NOT NULL,
    key TEXT NOT NULL,       -- a digest of the case
    consultation TEXT,       -- null if the entry was imported
    entry TEXT NOT NULL,     -- an Entry as JSON
    vector BLOB NOT NULL,    -- float32
    UNIQUE (store, key)
);
