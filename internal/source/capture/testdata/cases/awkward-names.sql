-- Names that the log wraps, escapes or could mistake for its own syntax
-- since: 15
CREATE TABLE "Größe ""ü"" \ {x}" (":relid" int, "ääääääääääääääääääääääääääääää" int);
CREATE TABLE "a b" ("<>" int, "[" int);
INSERT INTO "a b" SELECT ":relid", "ääääääääääääääääääääääääääääää" FROM "Größe ""ü"" \ {x}";
/* é */ TRUNCATE "a b"; INSERT INTO "a b" ("[") SELECT ":relid" FROM "Größe ""ü"" \ {x}";
-- expect: "Größe ""ü"" \ {x}".:relid -> "a b".[
