-- Types, descriptions, owners and tags.

-- What one speaker says of one relation. A speaker is an origin with its job, or one
-- tag that a user gave by hand. Of the rows that concern an object, by its address or
-- by its name, each speaker's newest counts, and its partial ones since then. The
-- column arrays run in parallel.
CREATE TABLE lineage._annotation (
  key                 uuid PRIMARY KEY,
  tenant              text NOT NULL,
  speaker             uuid NOT NULL,
  origin              text,              -- null for a tag given by hand
  object              uuid NOT NULL,     -- the relation's address
  name_key            uuid NOT NULL,     -- the address of the name that it had
  stamp               bytea NOT NULL,
  stored_at           timestamptz NOT NULL,
  description         text,
  owner               text,
  column_ids          text[] COLLATE "C" NOT NULL,  -- an element is null where a column goes by name
  column_names        text[] COLLATE "C" NOT NULL,
  column_types        text[] NOT NULL,
  column_descriptions text[] NOT NULL,
  partial             boolean NOT NULL   -- it may leave columns out
);
CREATE INDEX _annotation_by_object ON lineage._annotation (object);
CREATE INDEX _annotation_by_name ON lineage._annotation (name_key);
CREATE INDEX _annotation_by_hand ON lineage._annotation (speaker) WHERE origin IS NULL;

-- The tags of an annotation. They stand apart so that an index can find one tag.
CREATE TABLE lineage._tag (
  annotation uuid NOT NULL REFERENCES lineage._annotation ON DELETE CASCADE,
  entry      integer NOT NULL,  -- a place in the annotation's column arrays, or 0 for the object
  tag        text NOT NULL,
  tenant     text NOT NULL,
  stops      boolean NOT NULL,  -- the tag ends here
  PRIMARY KEY (annotation, entry, tag)
);
CREATE INDEX _tag_by_name ON lineage._tag (tag, tenant);

ALTER TABLE lineage._annotation ENABLE ROW LEVEL SECURITY;
ALTER TABLE lineage._tag ENABLE ROW LEVEL SECURITY;
