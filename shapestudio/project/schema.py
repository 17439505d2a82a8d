"""The tables of a project file: those of format 1, which never change, and what each later format adds."""

PROJECT_SUFFIX = ".shapestudio"
SCHEMA_VERSION = 2
APPLICATION_ID = int.from_bytes(b"ShSt")
SHAPE_TABLES = ("objects", "proposals", "detections")

# An id is never used twice, so undo can put a row back and whatever referred to it is right again.
_ID = "id INTEGER PRIMARY KEY AUTOINCREMENT"
_IMAGE = "image_id INTEGER NOT NULL REFERENCES images DEFERRABLE INITIALLY DEFERRED"
_CLASS = "class_id INTEGER NOT NULL REFERENCES classes DEFERRABLE INITIALLY DEFERRED"
_BOX = "x1 REAL NOT NULL, y1 REAL NOT NULL, x2 REAL NOT NULL, y2 REAL NOT NULL"
_SHAPE = f"{_BOX}, polygons BLOB, strokes BLOB, score REAL, details TEXT"

FORMAT_1 = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = 1;

CREATE TABLE images ({_ID}, location TEXT NOT NULL UNIQUE, name TEXT NOT NULL, width INTEGER, height INTEGER,
    finished INTEGER NOT NULL, source_id TEXT, embedded BLOB);
CREATE TABLE classes ({_ID}, name TEXT NOT NULL UNIQUE, colour TEXT NOT NULL);
CREATE TABLE objects ({_ID}, {_IMAGE}, {_CLASS}, {_SHAPE}, left_out INTEGER NOT NULL DEFAULT 0);
CREATE TABLE sketches ({_ID}, {_CLASS}, name TEXT NOT NULL, strokes BLOB);

-- Proposals that the user accepted or rejected, so that no later model makes them again.
CREATE TABLE verdicts ({_ID}, {_IMAGE}, {_CLASS}, {_BOX});
-- What each import brought to an image, so that the same file cannot bring back what the user changed since.
CREATE TABLE imports ({_ID}, {_IMAGE}, boxes TEXT NOT NULL);

-- Results of computation arrive outside the history. Having no foreign keys, they never stand in the way of undo.
CREATE TABLE models ({_ID}, class_id INTEGER NOT NULL, name TEXT NOT NULL, automatic INTEGER NOT NULL,
    learned_from TEXT NOT NULL, created TEXT NOT NULL, data BLOB NOT NULL);
CREATE TABLE proposals ({_ID}, image_id INTEGER NOT NULL, class_id INTEGER NOT NULL, {_SHAPE});
CREATE TABLE runs ({_ID}, image_id INTEGER NOT NULL, model_id INTEGER NOT NULL, UNIQUE (model_id, image_id));
CREATE TABLE detections ({_ID}, image_id INTEGER NOT NULL, model_id INTEGER NOT NULL, {_SHAPE});

CREATE INDEX objects_by_image ON objects (image_id, class_id);
CREATE INDEX objects_by_class ON objects (class_id);
CREATE INDEX verdicts_by_image ON verdicts (image_id);
CREATE INDEX imports_by_image ON imports (image_id);
CREATE INDEX proposals_by_image ON proposals (image_id);
CREATE INDEX detections_by_run ON detections (model_id, image_id);
"""

COCO_ID_AS_NUMBER = """CAST(trim(coco_id, '"') AS INTEGER)"""

FORMAT_2_ADDITIONS = f"""
-- `more` is JSON, as `io.packing` makes it.
ALTER TABLE objects ADD COLUMN more TEXT;
ALTER TABLE proposals ADD COLUMN more TEXT;
ALTER TABLE detections ADD COLUMN more TEXT;
ALTER TABLE images ADD COLUMN more TEXT;
-- Of the picture that its marks were made on, as are its width and height.
ALTER TABLE images ADD COLUMN fingerprint TEXT;
-- A crowd or a difficult object.
ALTER TABLE objects ADD COLUMN ignored INTEGER NOT NULL DEFAULT 0;
-- Of what it teaches besides its box. It is 0 for all that models of format 1 were learned from.
ALTER TABLE objects ADD COLUMN checksum INTEGER NOT NULL DEFAULT 0;
-- A hidden or locked object, or one of such a class, is safe from every edit.
ALTER TABLE objects ADD COLUMN hidden INTEGER NOT NULL DEFAULT 0;
ALTER TABLE objects ADD COLUMN locked INTEGER NOT NULL DEFAULT 0;
ALTER TABLE classes ADD COLUMN hidden INTEGER NOT NULL DEFAULT 0;
ALTER TABLE classes ADD COLUMN locked INTEGER NOT NULL DEFAULT 0;
-- It came from a file, so no model replaces it.
ALTER TABLE proposals ADD COLUMN imported INTEGER NOT NULL DEFAULT 0;
-- JSON: the ids of the classes that lost the object to this one, the likeliest first.
ALTER TABLE proposals ADD COLUMN rivals TEXT;
-- What was wrong: the `object` or only its `class`. Null if it was accepted, and in format 1, which did not say.
ALTER TABLE verdicts ADD COLUMN rejected TEXT;

-- A heading has no class. `coco_id` is JSON, and `declared` is the category as annotation files gave it.
CREATE TABLE categories ({_ID}, class_id INTEGER REFERENCES classes DEFERRABLE INITIALLY DEFERRED,
    coco_id TEXT, number INTEGER, declared TEXT);
-- At most one row: what annotation files say of the whole data set.
CREATE TABLE headers ({_ID}, more TEXT NOT NULL);

-- Objects that the user has checked, with a digest of their shape at the time. A row outlasts its object, for undo.
CREATE TABLE checks ({_ID}, object_id INTEGER NOT NULL UNIQUE, digest INTEGER NOT NULL);

-- Files as they were last seen, outside the history: those of images, and those that may hold annotations.
CREATE TABLE files ({_ID}, image_id INTEGER NOT NULL UNIQUE, stamp TEXT NOT NULL, width INTEGER NOT NULL,
    height INTEGER NOT NULL, fingerprint TEXT NOT NULL);
CREATE TABLE sources ({_ID}, location TEXT NOT NULL UNIQUE, role TEXT NOT NULL, stamp TEXT, digest TEXT);

CREATE INDEX categories_by_class ON categories (class_id);
CREATE INDEX categories_by_coco_id ON categories ({COCO_ID_AS_NUMBER});
CREATE INDEX categories_by_number ON categories (number);
CREATE INDEX runs_by_image ON runs (image_id);
CREATE INDEX detections_by_image ON detections (image_id)
"""
