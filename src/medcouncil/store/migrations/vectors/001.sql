-- A cache of the embeddings of passages and training rows. It may be deleted.

CREATE TABLE vectors (
    key TEXT PRIMARY KEY,    -- a digest of the embedding model and the text
    vector BLOB NOT NULL     -- float32
);
