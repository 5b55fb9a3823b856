-- The code index of one worktree. It is a cache with no migrations: another version is deleted and rebuilt.
--
-- There is no table from terms to files. A query reads every file's sorted terms, which costs less than the stat that
-- proves the file unchanged, and so an edit rewrites the rows of that one file only.

CREATE TABLE files (
    -- Never reused, so that a reader cannot mistake another version's rows for those of the file that it listed.
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    path    TEXT NOT NULL UNIQUE,
    -- A hash of the size, times and inode. Zero if the file was too fresh for them to prove anything.
    stamp   INTEGER NOT NULL,
    -- A hash of the text, which saves parsing a file that was only touched.
    content INTEGER NOT NULL,
    -- Why the file is left out, if it is.
    skipped TEXT,
    -- The program that its `#!` line names, or a notebook's language.
    interpreter TEXT,
    lines   INTEGER NOT NULL,
    -- How many terms it has.
    length  INTEGER NOT NULL
) STRICT;

-- Each part of a file's analysis has its own table, so that a scan of one reads no page of the others. Every blob
-- starts with a checksum. Source text is not stored.

-- Hashes of the file's terms, sorted, each with the end of its run in `positions`.
CREATE TABLE terms (file INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;
-- The line of every occurrence of every term.
CREATE TABLE positions (file INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;
-- Symbols and references, with secrets removed.
CREATE TABLE outlines (file INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;
-- Sorted hashes of the names that the file defines, and of those that it mentions.
CREATE TABLE definitions (file INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;
CREATE TABLE mentions (file INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;

-- Derived values by name. `complete` is present once a first pass over the worktree has finished.
CREATE TABLE memos (name TEXT PRIMARY KEY, data BLOB NOT NULL) STRICT;
