-- Every row names the consultation or the run that owns it.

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
    text TEXT NOT NULL,
    failure TEXT,
    prompt_tokens INTEGER NOT NULL,
    cached_tokens INTEGER NOT NULL,
    completion_tokens INTEGER NOT NULL,
    cost_usd REAL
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
    record TEXT NOT NULL     -- an Evaluation as JSON
);
