-- The search index. It is a cache, so a new version replaces it whole and needs no migration:
-- raise VERSION in crates/ctx-core/src/index/cache/database.rs with any change here or in how notes are read.

-- What one worktree sees. Worktrees share the sources that they have in common.
CREATE TABLE views (
    view INTEGER PRIMARY KEY,
    root BLOB NOT NULL UNIQUE,
    settings INTEGER NOT NULL DEFAULT 0,    -- a hash of the settings that say where notes are
    records INTEGER NOT NULL DEFAULT 0,     -- a stamp of the folders of records
    tombstones INTEGER NOT NULL DEFAULT 0   -- a hash of the forgotten ids
);

-- A stamp is a hash of a file's size, times and inode. Zero means "look again".
CREATE TABLE folders (
    folder INTEGER PRIMARY KEY AUTOINCREMENT,
    view INTEGER NOT NULL,
    path BLOB NOT NULL,
    stamp INTEGER NOT NULL,
    listing INTEGER NOT NULL,               -- a hash of the names inside
    UNIQUE (view, path)
);

CREATE TABLE files (
    folder INTEGER NOT NULL,
    name TEXT NOT NULL,
    view INTEGER NOT NULL,
    stamp INTEGER NOT NULL DEFAULT 0,
    modified INTEGER NOT NULL DEFAULT 0,
    source INTEGER,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;
-- Whether a view sees a note, and whether any does.
CREATE INDEX files_by_source ON files (source, view);
-- The work that a hook left for later.
CREATE INDEX files_unread ON files (view) WHERE stamp = 0;

-- One version of a file, or a journal as far as it was read.
CREATE TABLE sources (
    source INTEGER PRIMARY KEY AUTOINCREMENT,
    key INTEGER NOT NULL UNIQUE,            -- a hash of the path and, but for a journal, the content
    offset INTEGER NOT NULL DEFAULT 0,
    tail INTEGER NOT NULL DEFAULT 0,        -- a hash of the bytes before the offset, to notice a rewrite
    censored INTEGER NOT NULL DEFAULT 0,    -- whether something forgotten was left out
    problem TEXT
);

CREATE TABLE notes (
    note INTEGER PRIMARY KEY AUTOINCREMENT,
    source INTEGER NOT NULL,
    id TEXT NOT NULL,
    kind TEXT NOT NULL,
    scope TEXT NOT NULL,
    title TEXT NOT NULL,
    date INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    stub INTEGER NOT NULL
);
CREATE INDEX notes_by_source ON notes (source);
CREATE INDEX notes_by_id ON notes (id);
CREATE INDEX notes_by_date ON notes (date);

-- The note with its items and without its text, apart so that filters scan narrow rows.
CREATE TABLE bodies (note INTEGER PRIMARY KEY, body BLOB NOT NULL);

-- What notes are looked up by: stream, tag, thread, changed file, folder, the handoff continued, the roles of items,
-- and a handoff's series, which is empty if it can overtake no other.
CREATE TABLE labels (
    label TEXT NOT NULL,
    value TEXT NOT NULL,
    date INTEGER NOT NULL,
    note INTEGER NOT NULL,
    PRIMARY KEY (label, value, date, note)
) WITHOUT ROWID;

CREATE TABLE items (
    note INTEGER NOT NULL,
    id TEXT NOT NULL,
    key INTEGER,                            -- of its vector, for the roles that have one
    PRIMARY KEY (note, id)
) WITHOUT ROWID;
CREATE INDEX items_by_id ON items (id);

-- The texts of the items that wait for their vectors.
CREATE TABLE unembedded (note INTEGER NOT NULL, key INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (note, key));

-- A copy of the records, which are applied as notes are read because they differ between worktrees.
CREATE TABLE records (
    view INTEGER NOT NULL,
    target TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (view, target)
) WITHOUT ROWID;

-- A note's passages, in order, are its whole text. The id packs the note, the position and about how many terms it has,
-- so that a list of ids is enough to filter and to rank roughly.
CREATE TABLE passages (
    passage INTEGER PRIMARY KEY,
    date INTEGER NOT NULL,
    block INTEGER,                          -- where its signs are; NULL until it is embedded
    key INTEGER NOT NULL,                   -- of its vector
    skip INTEGER NOT NULL,                  -- bytes of front matter
    terms BLOB NOT NULL,                    -- their numbers, for exact scores without splitting the text again
    text TEXT NOT NULL
);
CREATE INDEX passages_pending ON passages (date) WHERE block IS NULL;

-- The word index, over the hashes of terms. Scores come from `passages.terms`, so it keeps no positions or sizes.
CREATE VIRTUAL TABLE words USING fts5 (terms, content = '', detail = none, columnsize = 0, tokenize = ascii);

-- Each term's number, and how many passages hold it. FTS5 can only tell by reading the term's whole list.
CREATE TABLE terms (term INTEGER PRIMARY KEY, number INTEGER NOT NULL UNIQUE, passages INTEGER NOT NULL);
CREATE TABLE totals (passages INTEGER NOT NULL, terms INTEGER NOT NULL);
INSERT INTO totals VALUES (0, 0);

-- Vectors, at four bits a dimension, by a hash of their text. They outlive their passages, so an edit or a rebuild embeds little.
CREATE TABLE vectors (key INTEGER NOT NULL UNIQUE, vector BLOB NOT NULL);

-- Runs of (passage id, one sign bit a dimension), which a search by meaning scans whole.
CREATE TABLE signs (block INTEGER PRIMARY KEY, entries BLOB NOT NULL);
