-- Written by ngstore 0.2.0, for test_migrations.py.
BEGIN TRANSACTION;
CREATE TABLE _absent (
	hash TEXT NOT NULL, 
	labelling TEXT, copied_from TEXT, 
	PRIMARY KEY (hash)
);
CREATE TABLE _aliases (
	folded TEXT NOT NULL, 
	target TEXT, copied_from TEXT, 
	PRIMARY KEY (folded)
);
INSERT INTO "_aliases" VALUES('fire','smoke',NULL);
INSERT INTO "_aliases" VALUES('air','weather',NULL);
INSERT INTO "_aliases" VALUES('land','sky',NULL);
CREATE TABLE _cache (
	fingerprint TEXT NOT NULL, 
	part INTEGER NOT NULL, 
	arrays BLOB NOT NULL, 
	PRIMARY KEY (fingerprint, part)
);
CREATE TABLE _categories (
	id INTEGER NOT NULL, 
	folded TEXT NOT NULL, 
	name TEXT NOT NULL, 
	documents INTEGER NOT NULL, 
	spellings TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "_categories" VALUES(1,'weather','weather',1,'{"weather": 1}');
INSERT INTO "_categories" VALUES(2,'sky','sky',2,'{"sky": 2}');
INSERT INTO "_categories" VALUES(3,'sea','sea',3,'{"sea": 3}');
INSERT INTO "_categories" VALUES(4,'space','space',4,'{"space": 4}');
INSERT INTO "_categories" VALUES(6,'smoke','smoke',3,'{"smoke": 3}');
CREATE TABLE _counts (
	scheme INTEGER NOT NULL, 
	ngram TEXT NOT NULL, 
	category INTEGER NOT NULL, 
	count BIGINT NOT NULL, 
	documents INTEGER NOT NULL, 
	PRIMARY KEY (scheme, ngram, category)
)
 WITHOUT ROWID

;
INSERT INTO "_counts" VALUES(1,'\</s>',1,1,1);
INSERT INTO "_counts" VALUES(1,'\</s>',2,2,2);
INSERT INTO "_counts" VALUES(1,'\</s>',3,3,3);
INSERT INTO "_counts" VALUES(1,'\</s>',4,4,4);
INSERT INTO "_counts" VALUES(1,'\</s>',6,3,3);
INSERT INTO "_counts" VALUES(1,'\<s>',1,1,1);
INSERT INTO "_counts" VALUES(1,'\<s>',2,2,2);
INSERT INTO "_counts" VALUES(1,'\<s>',3,3,3);
INSERT INTO "_counts" VALUES(1,'\<s>',4,4,4);
INSERT INTO "_counts" VALUES(1,'\<s>',6,3,3);
INSERT INTO "_counts" VALUES(1,'ash',6,1,1);
INSERT INTO "_counts" VALUES(1,'cloud',1,1,1);
INSERT INTO "_counts" VALUES(1,'comet',4,2,2);
INSERT INTO "_counts" VALUES(1,'ember',6,2,2);
INSERT INTO "_counts" VALUES(1,'field',2,1,1);
INSERT INTO "_counts" VALUES(1,'flame',6,3,2);
INSERT INTO "_counts" VALUES(1,'hill',2,2,2);
INSERT INTO "_counts" VALUES(1,'kite',1,1,1);
INSERT INTO "_counts" VALUES(1,'mist',1,1,1);
INSERT INTO "_counts" VALUES(1,'moon',4,2,2);
INSERT INTO "_counts" VALUES(1,'orbit',4,1,1);
INSERT INTO "_counts" VALUES(1,'reef',3,1,1);
INSERT INTO "_counts" VALUES(1,'road',2,1,1);
INSERT INTO "_counts" VALUES(1,'rock',2,1,1);
INSERT INTO "_counts" VALUES(1,'salt',3,1,1);
INSERT INTO "_counts" VALUES(1,'soot',6,1,1);
INSERT INTO "_counts" VALUES(1,'star',4,1,1);
INSERT INTO "_counts" VALUES(1,'tide',3,2,2);
INSERT INTO "_counts" VALUES(1,'wave',3,3,3);
INSERT INTO "_counts" VALUES(1,'wind',1,1,1);
INSERT INTO "_counts" VALUES(1,'wind',4,1,1);
CREATE TABLE _document_labels (
	document INTEGER NOT NULL, 
	category INTEGER NOT NULL, 
	PRIMARY KEY (document, category)
)
 WITHOUT ROWID

;
INSERT INTO "_document_labels" VALUES(7,1);
INSERT INTO "_document_labels" VALUES(5,2);
INSERT INTO "_document_labels" VALUES(6,2);
INSERT INTO "_document_labels" VALUES(3,3);
INSERT INTO "_document_labels" VALUES(4,3);
INSERT INTO "_document_labels" VALUES(9,3);
INSERT INTO "_document_labels" VALUES(1,4);
INSERT INTO "_document_labels" VALUES(2,4);
INSERT INTO "_document_labels" VALUES(8,4);
INSERT INTO "_document_labels" VALUES(10,4);
INSERT INTO "_document_labels" VALUES(11,6);
INSERT INTO "_document_labels" VALUES(12,6);
INSERT INTO "_document_labels" VALUES(13,6);
CREATE TABLE _document_profiles (
	document INTEGER NOT NULL, 
	scheme INTEGER NOT NULL, 
	total INTEGER NOT NULL, 
	ngrams TEXT NOT NULL, 
	PRIMARY KEY (document, scheme)
);
CREATE TABLE _documents (
	number INTEGER NOT NULL, 
	id TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	length INTEGER NOT NULL, 
	scripts TEXT NOT NULL, 
	labels TEXT NOT NULL, 
	imported TEXT NOT NULL, 
	corrected TEXT, 
	source TEXT, 
	path TEXT, 
	metadata TEXT, 
	exact BLOB, 
	text TEXT NOT NULL, confirmed INTEGER, copied_from TEXT, added_at TEXT, added_in INTEGER, 
	PRIMARY KEY (number)
);
INSERT INTO "_documents" VALUES(1,'sky0','faac81350ee40193d5cec5e0804dede0',21,'LATIN','["space"]','["sky"]',NULL,'table',NULL,NULL,NULL,'moon star comet orbit',NULL,NULL,'2027-01-01T06:43:33Z',1);
INSERT INTO "_documents" VALUES(2,'sky1','9e78b43ea00edcac8299e0cc8df7f6f9',4,'LATIN','["space"]','["sky"]',NULL,'table',NULL,NULL,NULL,'moon',NULL,NULL,'2027-01-01T06:43:33Z',1);
INSERT INTO "_documents" VALUES(3,'sea0','072fdaa1ffd42ee63eef499e810f524c',19,'LATIN','["sea"]','["sea"]',NULL,'table',NULL,NULL,NULL,'wave tide reef salt',NULL,NULL,'2027-01-01T06:43:33Z',1);
INSERT INTO "_documents" VALUES(4,'sea1','4b125ec99a74470517f9f51ac1a70eaf',4,'LATIN','["sea"]','["sea"]',NULL,'table',NULL,NULL,NULL,'wave',NULL,NULL,'2027-01-01T06:43:33Z',1);
INSERT INTO "_documents" VALUES(5,'land0','75453103746bfa8331c9c43ce5f95da3',20,'LATIN','["sky"]','["land"]',NULL,'table',NULL,NULL,NULL,'hill field rock road',NULL,NULL,'2027-01-01T06:43:33Z',1);
INSERT INTO "_documents" VALUES(6,'land1','f77fcbb21ddefc82222ab3ef47e7281d',4,'LATIN','["sky"]','["land"]',NULL,'table',NULL,NULL,NULL,'hill',NULL,NULL,'2027-01-01T06:43:33Z',1);
INSERT INTO "_documents" VALUES(7,'air0','82847ff05512b145228258d23408a3cd',20,'LATIN','["weather"]','["air"]',NULL,'table',NULL,NULL,NULL,'wind cloud kite mist',NULL,NULL,'2027-01-01T06:43:33Z',1);
INSERT INTO "_documents" VALUES(8,'air1','9b58e68145a79ca0e19957f3e5c88fd9',4,'LATIN','["space"]','["air"]','2027-01-01T06:43:33.828714+00:00','table',NULL,NULL,NULL,'wind',NULL,NULL,'2027-01-01T06:43:33Z',1);
INSERT INTO "_documents" VALUES(9,'w2','25c64821d938381114f28743a1745907',9,'LATIN','["sea"]','[]','2027-01-01T06:43:33.783441+00:00','inbox',NULL,NULL,NULL,'wave tide',NULL,NULL,'2027-01-01T06:43:33Z',2);
INSERT INTO "_documents" VALUES(10,'late','d51f791051c2e5f9112c57109acd4d7b',5,'LATIN','["space"]','["space"]',NULL,'table',NULL,NULL,NULL,'comet',NULL,NULL,'2027-01-01T06:43:33Z',8);
INSERT INTO "_documents" VALUES(11,'fire0','172edd669fa7aa984e97ff243b73dcb1',11,'LATIN','["smoke"]','["fire"]',NULL,'table',NULL,NULL,NULL,'flame ember',NULL,NULL,'2027-01-01T06:43:33Z',10);
INSERT INTO "_documents" VALUES(12,'smoke0','ef57c2cb1201bad945eb764c36e82d67',8,'LATIN','["smoke"]','["smoke"]',NULL,'table',NULL,NULL,NULL,'soot ash',NULL,NULL,'2027-01-01T06:43:33Z',10);
INSERT INTO "_documents" VALUES(13,'mixed','4633117cf5611d79e5ac3b7d2818a014',17,'LATIN','["smoke"]','["smoke"]',NULL,'table',NULL,NULL,NULL,'flame ember flame',NULL,NULL,'2027-01-01T06:43:33Z',11);
CREATE TABLE _encoders (
	id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE _experiments (
	id INTEGER NOT NULL, 
	name TEXT, 
	created_at TEXT NOT NULL, 
	grid TEXT NOT NULL, 
	fingerprint TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE _inbox (
	"key" TEXT NOT NULL, 
	id TEXT NOT NULL, 
	source TEXT, 
	metadata TEXT, 
	added_at TEXT NOT NULL, 
	copied_from TEXT, 
	exact BLOB, 
	text TEXT NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "_inbox" VALUES('60c5590f72eef292f9545afc28bf63ca','w1','table','{"who": "bob"}','2027-01-01T06:43:33Z',NULL,X'6D6F6F6E0073746172','moon�star');
INSERT INTO "_inbox" VALUES('55eae50b75e2b2990f2c18be84ca0797','w3','table',NULL,'2027-01-01T06:43:33Z',NULL,NULL,'hill road');
CREATE TABLE _journal (
	revision INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	"before" TEXT, 
	"after" TEXT, 
	PRIMARY KEY (revision, kind, "key")
)
 WITHOUT ROWID

;
INSERT INTO "_journal" VALUES(1,'document','0983a7334e89735158a177aa667248a5',NULL,'[4, [["sea"], ["sea"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(1,'document','72fba013fe836a49b41c53e5f10a4000',NULL,'[3, [["sea"], ["sea"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(1,'document','841024f8924926f237a6d4d25638122c',NULL,'[7, [["air"], ["air"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(1,'document','85984e5ead741f2077ca0ba1ba1b0722',NULL,'[5, [["land"], ["land"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(1,'document','8c5692c85e3515585181b83fea9cf60c',NULL,'[6, [["land"], ["land"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(1,'document','bd9db7561b277f219dd675f739cbc435',NULL,'[2, [["sky"], ["sky"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(1,'document','ce6ed2ca7d3479c35ccf94c954256e8f',NULL,'[1, [["sky"], ["sky"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(1,'document','ef6af9786774cc71c949aad4c36d4e13',NULL,'[8, [["air"], ["air"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(2,'document','06f8faea3b5f697691b6d063a07ba4ff',NULL,'[9, [["sea"], [], "2027-01-01T06:43:33.783441+00:00", false, null], "inbox", null, false, []]');
INSERT INTO "_journal" VALUES(2,'inbox','06f8faea3b5f697691b6d063a07ba4ff','["table", "2027-01-01T06:43:33Z", null]',NULL);
INSERT INTO "_journal" VALUES(3,'document','55eae50b75e2b2990f2c18be84ca0797',NULL,NULL);
INSERT INTO "_journal" VALUES(3,'inbox','55eae50b75e2b2990f2c18be84ca0797',NULL,NULL);
INSERT INTO "_journal" VALUES(4,'document','55eae50b75e2b2990f2c18be84ca0797','[10, [["land"], [], "2027-01-01T06:43:33.795412+00:00", false, null], "inbox", null, false, ["text"]]',NULL);
INSERT INTO "_journal" VALUES(4,'inbox','55eae50b75e2b2990f2c18be84ca0797',NULL,'[["land"], [], "2027-01-01T06:43:33.795412+00:00", false, null]');
INSERT INTO "_journal" VALUES(5,'document','ef6af9786774cc71c949aad4c36d4e13','[8, [["air"], ["air"], null, false, null], "table", null, false, []]','[8, [["sky"], ["air"], "2027-01-01T06:43:33.828714+00:00", false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(6,'alias','sky',NULL,'["space", null]');
INSERT INTO "_journal" VALUES(6,'category','["sky", "space"]','"sky"','"space"');
INSERT INTO "_journal" VALUES(6,'document','bd9db7561b277f219dd675f739cbc435','[2, [["sky"], ["sky"], null, false, null], "table", null, false, []]','[2, [["space"], ["sky"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(6,'document','ce6ed2ca7d3479c35ccf94c954256e8f','[1, [["sky"], ["sky"], null, false, null], "table", null, false, []]','[1, [["space"], ["sky"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(6,'document','ef6af9786774cc71c949aad4c36d4e13','[8, [["sky"], ["air"], "2027-01-01T06:43:33.828714+00:00", false, null], "table", null, false, []]','[8, [["space"], ["air"], "2027-01-01T06:43:33.828714+00:00", false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(7,'alias','land',NULL,'["sky", null]');
INSERT INTO "_journal" VALUES(7,'alias','sky','["space", null]',NULL);
INSERT INTO "_journal" VALUES(7,'category','["land", "sky"]','"land"','"sky"');
INSERT INTO "_journal" VALUES(7,'document','85984e5ead741f2077ca0ba1ba1b0722','[5, [["land"], ["land"], null, false, null], "table", null, false, []]','[5, [["sky"], ["land"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(7,'document','8c5692c85e3515585181b83fea9cf60c','[6, [["land"], ["land"], null, false, null], "table", null, false, []]','[6, [["sky"], ["land"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(8,'document','089001a35679a33ef3db0ca350db9b9a',NULL,'[10, [["space"], ["space"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(9,'alias','air',NULL,'["weather", null]');
INSERT INTO "_journal" VALUES(9,'category','["air", "weather"]','"air"','"weather"');
INSERT INTO "_journal" VALUES(9,'document','841024f8924926f237a6d4d25638122c','[7, [["air"], ["air"], null, false, null], "table", null, false, []]','[7, [["weather"], ["air"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(10,'document','859e7084c53ff965a81572530ed82412',NULL,'[11, [["fire"], ["fire"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(10,'document','ef6d492772f51fa700cea8fa29dd74f7',NULL,'[12, [["smoke"], ["smoke"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(11,'document','3f8fee624f43b2a9d685353269a0ab3e',NULL,'[13, [["smoke"], ["smoke"], null, false, null], "table", null, false, []]');
INSERT INTO "_journal" VALUES(12,'alias','fire',NULL,'["smoke", null]');
INSERT INTO "_journal" VALUES(12,'category','["fire", "smoke"]','"fire"','"smoke"');
INSERT INTO "_journal" VALUES(12,'category','["smoke", "smoke"]','"smoke"','"smoke"');
INSERT INTO "_journal" VALUES(12,'document','859e7084c53ff965a81572530ed82412','[11, [["fire"], ["fire"], null, false, null], "table", null, false, []]','[11, [["smoke"], ["fire"], null, false, null], "table", null, false, []]');
CREATE TABLE _label_changes (
	document INTEGER NOT NULL, 
	revision INTEGER NOT NULL, 
	category TEXT NOT NULL, 
	change TEXT NOT NULL, 
	PRIMARY KEY (document, revision, category)
);
INSERT INTO "_label_changes" VALUES(8,5,'air','removed');
INSERT INTO "_label_changes" VALUES(8,5,'sky','added');
INSERT INTO "_label_changes" VALUES(1,6,'sky','removed');
INSERT INTO "_label_changes" VALUES(1,6,'space','added');
INSERT INTO "_label_changes" VALUES(2,6,'sky','removed');
INSERT INTO "_label_changes" VALUES(2,6,'space','added');
INSERT INTO "_label_changes" VALUES(8,6,'sky','removed');
INSERT INTO "_label_changes" VALUES(8,6,'space','added');
INSERT INTO "_label_changes" VALUES(5,7,'land','removed');
INSERT INTO "_label_changes" VALUES(5,7,'sky','added');
INSERT INTO "_label_changes" VALUES(6,7,'land','removed');
INSERT INTO "_label_changes" VALUES(6,7,'sky','added');
INSERT INTO "_label_changes" VALUES(7,9,'air','removed');
INSERT INTO "_label_changes" VALUES(7,9,'weather','added');
INSERT INTO "_label_changes" VALUES(11,12,'fire','removed');
INSERT INTO "_label_changes" VALUES(11,12,'smoke','added');
CREATE TABLE _model_encoders (
	model TEXT NOT NULL, 
	encoder INTEGER NOT NULL, 
	PRIMARY KEY (model, encoder)
);
CREATE TABLE _model_schemes (
	model TEXT NOT NULL, 
	scheme INTEGER NOT NULL, 
	PRIMARY KEY (model, scheme)
);
INSERT INTO "_model_schemes" VALUES('naive-bayes',1);
CREATE TABLE _models (
	name TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	full_spec TEXT NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "_models" VALUES('naive-bayes','naive-bayes','naive-bayes:unit=word,order=1,smoothing=laplace,decision=auto,casing=fold,punctuation=true');
CREATE TABLE _ngstore_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT _ngstore_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "_ngstore_version" VALUES('0002');
CREATE TABLE _predictions (
	document TEXT NOT NULL, 
	model TEXT NOT NULL, 
	revision INTEGER NOT NULL, 
	created_at TEXT NOT NULL, 
	category TEXT, 
	confidence DOUBLE
, saved INTEGER, place INTEGER, best_guess TEXT, guess_key TEXT, branch TEXT, abstained TEXT, source TEXT, metadata TEXT);
INSERT INTO "_predictions" VALUES('w1','naive-bayes',1,'2027-01-01T06:43:33Z','sky',NULL,1,0,'sky','sky',NULL,NULL,NULL,NULL);
INSERT INTO "_predictions" VALUES('w2','naive-bayes',1,'2027-01-01T06:43:33Z','sea',NULL,1,0,'sea','sea',NULL,NULL,NULL,NULL);
INSERT INTO "_predictions" VALUES('w3','naive-bayes',1,'2027-01-01T06:43:33Z','land',NULL,1,0,'land','land',NULL,NULL,NULL,NULL);
INSERT INTO "_predictions" VALUES('late','naive-bayes',1,'2027-01-01T06:43:33Z','sky',NULL,1,0,'sky','sky',NULL,NULL,NULL,NULL);
INSERT INTO "_predictions" VALUES('only','naive-bayes',1,'2027-01-01T06:43:33Z','air',NULL,1,0,'air','air',NULL,NULL,'table','{"who": "eve"}');
INSERT INTO "_predictions" VALUES('sky0','naive-bayes',1,'2027-01-01T06:43:33Z','sky',NULL,1,0,'sky','sky',NULL,NULL,NULL,NULL);
INSERT INTO "_predictions" VALUES('only','naive-bayes',9,'2027-01-01T06:43:33Z','space',NULL,2,0,'space','space',NULL,NULL,'table','{"who": "eve"}');
INSERT INTO "_predictions" VALUES('mixed','naive-bayes',10,'2027-01-01T06:43:33Z','fire',NULL,3,0,'fire','fire',NULL,NULL,NULL,NULL);
CREATE TABLE _revisions (
	id INTEGER NOT NULL, 
	created_at TEXT NOT NULL, 
	command TEXT NOT NULL, 
	added INTEGER NOT NULL, 
	changed INTEGER NOT NULL, 
	removed INTEGER NOT NULL, author TEXT, source TEXT, undoes INTEGER, stamp TEXT, erased INTEGER, 
	PRIMARY KEY (id)
);
INSERT INTO "_revisions" VALUES(1,'2027-01-01T06:43:33Z','train',8,0,0,'ann','table',NULL,'ecd918ab8dd1832dc9391387',0);
INSERT INTO "_revisions" VALUES(2,'2027-01-01T06:43:33Z','relabel',1,0,0,'ann',NULL,NULL,'027bf2b1f2d3f254fc2ff421',0);
INSERT INTO "_revisions" VALUES(3,'2027-01-01T06:43:33Z','relabel',1,0,0,'ann',NULL,NULL,'0c9a93fde336b9c42451caa2',0);
INSERT INTO "_revisions" VALUES(4,'2027-01-01T06:43:33Z','undo',0,0,1,'ann',NULL,3,'a14bb77d02713c5ec895633b',0);
INSERT INTO "_revisions" VALUES(5,'2027-01-01T06:43:33Z','relabel',0,1,0,'ann',NULL,NULL,'fe2843ffec68468d9907c803',0);
INSERT INTO "_revisions" VALUES(6,'2027-01-01T06:43:33Z','category rename',0,3,0,'ann',NULL,NULL,'ba764a24008075cc3e9efc84',0);
INSERT INTO "_revisions" VALUES(7,'2027-01-01T06:43:33Z','category rename',0,2,0,'ann',NULL,NULL,'d225d8b5deb93539b51d8e5c',0);
INSERT INTO "_revisions" VALUES(8,'2027-01-01T06:43:33Z','train',1,0,0,'ann','table',NULL,'6ea06d8a899b9e5ca1951c9a',0);
INSERT INTO "_revisions" VALUES(9,'2027-01-01T06:43:33Z','category rename',0,1,0,'ann',NULL,NULL,'ea2fca73ee6fbf2ffe41fa9d',0);
INSERT INTO "_revisions" VALUES(10,'2027-01-01T06:43:33Z','train',2,0,0,'ann','table',NULL,'754cacaaef08209bd05ca80c',0);
INSERT INTO "_revisions" VALUES(11,'2027-01-01T06:43:33Z','train',1,0,0,'ann','table',NULL,'3b809b4c18179affdd80799a',0);
INSERT INTO "_revisions" VALUES(12,'2027-01-01T06:43:33Z','category merge',0,1,0,'ann',NULL,NULL,'17ca1d4a6dec879312a151ed',0);
CREATE TABLE _run_documents (
	run INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	fold INTEGER NOT NULL, 
	document TEXT NOT NULL, 
	length INTEGER NOT NULL, 
	hash TEXT NOT NULL, 
	label TEXT, 
	confidence DOUBLE, 
	correct INTEGER NOT NULL, words INTEGER, 
	PRIMARY KEY (run, position)
)
 WITHOUT ROWID

;
CREATE TABLE _run_metrics (
	run INTEGER NOT NULL, 
	fold INTEGER NOT NULL, 
	category TEXT NOT NULL, 
	support INTEGER NOT NULL, 
	precision DOUBLE NOT NULL, 
	recall DOUBLE NOT NULL, 
	f1 DOUBLE NOT NULL, 
	PRIMARY KEY (run, fold, category)
)
 WITHOUT ROWID

;
CREATE TABLE _run_predictions (
	run INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	category TEXT NOT NULL, 
	expected INTEGER NOT NULL, 
	predicted INTEGER NOT NULL, 
	score DOUBLE, 
	confidence DOUBLE, 
	PRIMARY KEY (run, position, category)
)
 WITHOUT ROWID

;
CREATE TABLE _run_slices (
	run INTEGER NOT NULL, 
	position INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT, 
	documents INTEGER NOT NULL, 
	accuracy DOUBLE NOT NULL, 
	micro_f1 DOUBLE NOT NULL, 
	macro_f1 DOUBLE NOT NULL, 
	PRIMARY KEY (run, position)
);
CREATE TABLE _runs (
	id INTEGER NOT NULL, 
	name TEXT, 
	created_at TEXT NOT NULL, 
	model TEXT NOT NULL, 
	spec TEXT NOT NULL, 
	classifier TEXT NOT NULL, 
	options TEXT NOT NULL, 
	decision TEXT, 
	revision INTEGER NOT NULL, 
	documents INTEGER NOT NULL, 
	accuracy DOUBLE NOT NULL, 
	micro_f1 DOUBLE NOT NULL, 
	macro_f1 DOUBLE NOT NULL, 
	accuracy_sd DOUBLE, 
	micro_f1_sd DOUBLE, 
	macro_f1_sd DOUBLE, 
	calibration_error DOUBLE, 
	folds INTEGER, 
	seed BIGINT NOT NULL, 
	fraction DOUBLE NOT NULL, 
	source TEXT, 
	data TEXT NOT NULL, 
	seen_in_training INTEGER NOT NULL, 
	unknown_labels TEXT NOT NULL, 
	versions TEXT NOT NULL, 
	fit_seconds DOUBLE NOT NULL, 
	score_seconds DOUBLE NOT NULL, 
	experiment INTEGER, 
	point TEXT, 
	fingerprint TEXT NOT NULL, group_by TEXT, selection TEXT, test_selection TEXT, repeats INTEGER DEFAULT '1' NOT NULL, accuracy_mean DOUBLE, micro_f1_mean DOUBLE, macro_f1_mean DOUBLE, 
	PRIMARY KEY (id)
);
CREATE TABLE _schemes (
	id INTEGER NOT NULL, 
	unit TEXT NOT NULL, 
	variant TEXT NOT NULL, 
	n INTEGER NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "_schemes" VALUES(1,'word','boundaries',1,'1, Unicode 14.0.0');
CREATE TABLE _state (
	revision INTEGER NOT NULL, 
	stamp TEXT NOT NULL, 
	documents INTEGER NOT NULL, 
	several INTEGER NOT NULL, 
	scripts TEXT NOT NULL, 
	last_run INTEGER NOT NULL, 
	profile_length INTEGER, 
	default_model TEXT, 
	label_column TEXT
, identity TEXT, erasure TEXT, mirror_of TEXT, exported_sources TEXT, mapping TEXT, last_save INTEGER);
INSERT INTO "_state" VALUES(12,'17ca1d4a6dec879312a151ed',13,0,'{"LATIN": 13}',0,0,'naive-bayes',NULL,'b8312964eaca5a85',NULL,NULL,NULL,NULL,3);
CREATE TABLE _totals (
	scheme INTEGER NOT NULL, 
	category INTEGER NOT NULL, 
	count BIGINT NOT NULL, 
	documents BIGINT NOT NULL, 
	PRIMARY KEY (scheme, category)
)
 WITHOUT ROWID

;
INSERT INTO "_totals" VALUES(1,1,6,6);
INSERT INTO "_totals" VALUES(1,2,9,9);
INSERT INTO "_totals" VALUES(1,3,13,13);
INSERT INTO "_totals" VALUES(1,4,15,15);
INSERT INTO "_totals" VALUES(1,6,13,12);
CREATE TABLE _vectors (
	document INTEGER NOT NULL, 
	encoder INTEGER NOT NULL, 
	vector BLOB NOT NULL, 
	PRIMARY KEY (document, encoder)
);
CREATE INDEX _documents_by_hash ON _documents (hash, id);
CREATE UNIQUE INDEX _documents_by_id ON _documents (id);
CREATE INDEX _documents_by_source ON _documents (source);
CREATE UNIQUE INDEX _categories_by_folded ON _categories (folded);
CREATE INDEX _document_labels_by_category ON _document_labels (category);
CREATE INDEX _predictions_by_document ON _predictions (document);
CREATE VIEW document_labels AS 
            SELECT d.id AS document, c.name AS category
            FROM _document_labels AS l
            JOIN _documents AS d ON d.number = l.document
            JOIN _categories AS c ON c.id = l.category;
CREATE VIEW categories AS SELECT name, documents FROM _categories;
CREATE VIEW category_profiles AS 
            SELECT c.name AS category, s.unit, s.variant, s.n, g.ngram, g.count, g.documents,
                   CAST(g.count AS double precision) / t.count AS frequency
            FROM _counts AS g
            JOIN _schemes AS s ON s.id = g.scheme
            JOIN _categories AS c ON c.id = g.category
            JOIN _totals AS t ON t.scheme = g.scheme AND t.category = g.category
            WHERE g.scheme IN (SELECT id FROM _schemes);
CREATE VIEW document_profiles AS 
            SELECT d.id AS document, s.unit, s.variant, s.n, json_extract(e.value, '$[0]') AS ngram, json_extract(e.value, '$[1]') AS count,
                   CAST(json_extract(e.value, '$[1]') AS double precision) / p.total AS frequency, e.key AS rank
            FROM _document_profiles AS p
            JOIN _documents AS d ON d.number = p.document
            JOIN _schemes AS s ON s.id = p.scheme
            CROSS JOIN json_each(p.ngrams) AS e;
CREATE VIEW label_changes AS 
            SELECT l.revision, d.id AS document, l.category, l.change
            FROM _label_changes AS l
            JOIN _documents AS d ON d.number = l.document;
CREATE VIEW predictions AS SELECT document, model, revision, created_at, category, confidence FROM _predictions;
CREATE VIEW experiments AS SELECT id, name, created_at, grid FROM _experiments;
CREATE VIEW run_documents AS 
            SELECT run, fold, document, length, hash, label, confidence, correct FROM _run_documents;
CREATE VIEW run_predictions AS 
            SELECT p.run, d.fold, d.document, p.category, p.expected, p.predicted, p.score, p.confidence
            FROM _run_predictions AS p
            JOIN _run_documents AS d ON d.run = p.run AND d.position = p.position;
CREATE VIEW run_metrics AS SELECT run, fold, category, support, "precision", recall, f1 FROM _run_metrics;
CREATE INDEX _journal_by_key ON _journal (kind, "key");
CREATE VIEW documents AS SELECT id, text, source, metadata, added_at FROM _documents;
CREATE VIEW inbox AS SELECT id, text, source, metadata, added_at FROM _inbox;
CREATE VIEW models AS 
            SELECT name, spec, full_spec, CASE WHEN name = default_model THEN 1 ELSE 0 END AS is_default
            FROM _models CROSS JOIN _state;
CREATE VIEW revisions AS 
            SELECT id, created_at, command, added, changed, removed, author, source, undoes
            FROM _revisions;
CREATE VIEW latest_predictions AS 
            SELECT p.document, p.model, p.revision, p.created_at, p.category, p.best_guess, p.confidence, p.abstained, metadata FROM _predictions AS p
            WHERE p.place = 0 AND NOT EXISTS (
                SELECT 1 FROM _predictions AS q
                WHERE q.document = p.document AND q.place = 0
                  AND (q.saved, q.created_at, q.revision, q.model)
                    > (p.saved, p.created_at, p.revision, p.model));
CREATE VIEW prediction_outcomes AS 
            SELECT p.document, p.model, p.revision, p.created_at, p.category, p.best_guess, p.confidence, p.abstained,
                   coalesce(hit.name, (SELECT min(c.name) FROM _document_labels AS l JOIN _categories AS c ON c.id = l.category WHERE l.document = d.number)) AS label,
                   d.added_at AS labelled_at,
                   CASE WHEN p.category IS NULL THEN NULL
                        WHEN hit.name IS NOT NULL OR p.branch IS NOT NULL AND EXISTS (
                            SELECT 1 FROM _document_labels AS l JOIN _categories AS c ON c.id = l.category WHERE l.document = d.number
                            AND (substr(c.folded, 1, length(p.branch)) = p.branch OR c.name = p.category)
                        ) THEN 1 ELSE 0 END AS correct,
                   CASE WHEN hit.name IS NULL THEN 0 ELSE 1 END AS guess_correct
            FROM _predictions AS p
            JOIN _documents AS d ON d.id = p.document AND d.added_in > p.revision
            LEFT JOIN _categories AS guessed ON guessed.folded = p.guess_key
            LEFT JOIN _aliases AS a ON a.folded = p.guess_key
            LEFT JOIN _categories AS renamed ON renamed.name = a.target
            LEFT JOIN _document_labels AS held
                   ON held.document = d.number AND held.category = coalesce(guessed.id, renamed.id)
            LEFT JOIN _categories AS hit ON hit.id = held.category
            WHERE p.place = 0;
CREATE VIEW runs AS 
            SELECT id, created_at, model, classifier, options, revision, documents,
                   accuracy, micro_f1, macro_f1, accuracy_sd, micro_f1_sd, macro_f1_sd, calibration_error,
                   name, spec, decision, folds, seed, fraction, source, data, seen_in_training,
                   versions, fit_seconds, score_seconds, experiment, point,
                   accuracy_mean, micro_f1_mean, macro_f1_mean, repeats, group_by, selection, test_selection
            FROM _runs;
CREATE VIEW run_slices AS SELECT run, "key", "value", documents, accuracy, micro_f1, macro_f1 FROM _run_slices;
COMMIT;
