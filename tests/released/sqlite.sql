BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('first');
CREATE TABLE audit (
	at DOUBLE NOT NULL, 
	id TEXT NOT NULL, 
	who TEXT NOT NULL, 
	source TEXT NOT NULL, 
	action TEXT NOT NULL, 
	details TEXT NOT NULL, 
	PRIMARY KEY (at, id)
);
INSERT INTO "audit" VALUES(1.79908259701129388807e+09,'8235d310','root','command line','add_user','{"name": "boss", "role": "admin", "groups": [], "agent": null}');
INSERT INTO "audit" VALUES(1.79908259702847790712e+09,'b40b1c67','root','command line','add_user','{"name": "lead", "role": "supervisor", "groups": ["team"], "agent": "a"}');
INSERT INTO "audit" VALUES(1.79908259721045041086e+09,'22b2e762','root','command line','set_pin','{"agent": "hot"}');
INSERT INTO "audit" VALUES(1.79908259726845383644e+09,'d2fd416b','root','command line','override','{"schedule": "office", "is_open": false}');
INSERT INTO "audit" VALUES(1.79908259732063603407e+09,'b9c7a1b6','root','command line','login','{"agent": "hot", "desk": "201"}');
INSERT INTO "audit" VALUES(1.79908259738790583608e+09,'4cc8449f','root','command line','switch','{"agent": "b", "on": false, "group": "spare"}');
INSERT INTO "audit" VALUES(1.79908260161389541628e+09,'9cba76e6','root','command line','switch','{"agent": "c", "on": false, "reason": "lunch"}');
INSERT INTO "audit" VALUES(1.79908260161933803563e+09,'1caf5219','root','command line','add_token','{"user": "boss", "label": "wallboard"}');
CREATE TABLE call_hours (
	hour DOUBLE NOT NULL, 
	flow TEXT NOT NULL, 
	number TEXT NOT NULL, 
	"group" TEXT NOT NULL, 
	offered INTEGER NOT NULL, 
	answered INTEGER NOT NULL, 
	abandoned INTEGER NOT NULL, 
	closed INTEGER NOT NULL, 
	in_time INTEGER NOT NULL, 
	missed INTEGER NOT NULL, 
	wait DOUBLE NOT NULL, 
	longest_wait DOUBLE NOT NULL, 
	talk DOUBLE NOT NULL, 
	PRIMARY KEY (hour, flow, number, "group")
)
 WITHOUT ROWID

;
INSERT INTO "call_hours" VALUES(1799082000.0,'main','+442079460000','team',2,2,0,0,2,1,1.04391598701477050781e+00,1.01538729667663574218e+00,1.0320148468017578125e+00);
INSERT INTO "call_hours" VALUES(1799082000.0,'second','+442079460001','',1,0,1,0,0,0,0.0,1.01678729057312011718e+00,0.0);
INSERT INTO "call_hours" VALUES(1799082000.0,'second','+442079460001','experts',1,1,0,0,1,0,1.18715763092041015625e-02,1.18715763092041015625e-02,1.03659749031066894531e+00);
INSERT INTO "call_hours" VALUES(1799082000.0,'shop','shop','',1,0,0,1,0,0,0.0,1.728534698486328125e-04,0.0);
CREATE TABLE callbacks (
	id TEXT NOT NULL, 
	flow TEXT NOT NULL, 
	number TEXT NOT NULL, 
	caller TEXT NOT NULL, 
	ticket TEXT NOT NULL, 
	requested_at DOUBLE NOT NULL, 
	due_at DOUBLE NOT NULL, 
	attempts INTEGER NOT NULL, 
	ended_at DOUBLE, 
	outcome TEXT, 
	priority INTEGER NOT NULL, 
	skills TEXT NOT NULL, 
	pbx TEXT NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "callbacks" VALUES('cd39f5b8030053ea','second','+442079460001','+442079460123','second~~1799086202.8382454~admitted~wb~~0',1.79908620325801086418e+09,1.79908620625801086425e+09,0,NULL,NULL,0,'','lab');
CREATE TABLE calls (
	id TEXT NOT NULL, 
	pbx TEXT NOT NULL, 
	uniqueid TEXT NOT NULL, 
	linkedid TEXT NOT NULL, 
	number TEXT NOT NULL, 
	caller TEXT NOT NULL, 
	caller_name TEXT NOT NULL, 
	label TEXT NOT NULL, 
	identity TEXT, 
	flow TEXT, 
	"group" TEXT, 
	agent TEXT, 
	rings INTEGER NOT NULL, 
	first_position INTEGER NOT NULL, 
	last_position INTEGER, 
	"key" TEXT, 
	arrived_at DOUBLE NOT NULL, 
	answered_at DOUBLE, 
	ended_at DOUBLE, 
	result TEXT, 
	reason TEXT NOT NULL, 
	service_level DOUBLE NOT NULL, 
	callback BOOLEAN NOT NULL, 
	amended BOOLEAN NOT NULL, 
	priority INTEGER, 
	skills TEXT NOT NULL, 
	named TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "calls" VALUES('5c7aea266338d5cc','lab','1799082597.43','1799082597.43','+442079460000','07700900001','call0000001','','+447700900001','main','team','a',1,1,NULL,NULL,1.79908259741106319427e+09,1.79908259743959188462e+09,1.7990825984524819851e+09,'answered','a talked to the caller',20.0,0,0,NULL,'',NULL);
INSERT INTO "calls" VALUES('9f92db53f3e05e79','lab','1799082598.45','1799082598.45','+442079460000','07700900002','call0000002','','+447700900002','main','team','a',2,1,NULL,NULL,1.7990825984629645347e+09,1.79908259947835183142e+09,1.79908259949747657783e+09,'answered','a talked to the caller',20.0,0,0,NULL,'',NULL);
INSERT INTO "calls" VALUES('3a0376da4c9faaa1','lab','1799082599.48','1799082599.48','+442079460001','07700900003','call0000003','','+447700900003','second','experts','c',1,1,NULL,NULL,1.79908259950555491444e+09,1.79908259951742649073e+09,1.79908260055402398108e+09,'answered','c talked to the caller',20.0,0,0,NULL,'',NULL);
INSERT INTO "calls" VALUES('d6dbce15fa8fc9dd','lab','1799082599.50','1799082599.50','+442079460001','07700900004','call0000004','','+447700900004','second',NULL,NULL,0,1,1,NULL,1.7990825995267846584e+09,NULL,1.79908260054357194905e+09,'abandoned','the caller hung up',20.0,0,0,NULL,'',NULL);
INSERT INTO "calls" VALUES('2ea4c0b3add1dae5','lab','1799082601.51','1799082601.51','shop','07700900005','call0000005','','+447700900005','shop',NULL,NULL,0,0,1,NULL,1.79908260157952594755e+09,NULL,1.79908260157969880103e+09,'closed','shop is closed',20.0,0,0,NULL,'',NULL);
INSERT INTO "calls" VALUES('cd39f5b8030053ea','lab','1799082602.67','1799082602.67','+442079460001','02079460123','call0000007','','+442079460123','second',NULL,NULL,0,1,1,'1',1.7990862028382453918e+09,NULL,1.79908620325979709628e+09,'callback','the caller asked to be called back',20.0,0,0,NULL,'',NULL);
INSERT INTO "calls" VALUES('2c3b082a9b99e68c','lab','1799082605.68','1799082605.68','+442079460000','07700900001','call0000008','','+447700900001','main','team',NULL,0,1,NULL,NULL,1.79908620513458657264e+09,NULL,NULL,NULL,'',20.0,0,0,NULL,'',NULL);
CREATE TABLE confirmations (
	pbx TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	is_on BOOLEAN, 
	unsettled_since DOUBLE, 
	PRIMARY KEY (pbx, agent)
);
INSERT INTO "confirmations" VALUES('lab','a',1,NULL);
INSERT INTO "confirmations" VALUES('lab','b',1,NULL);
INSERT INTO "confirmations" VALUES('lab','c',0,NULL);
INSERT INTO "confirmations" VALUES('lab','hot',1,NULL);
CREATE TABLE contacts (
	identity TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	PRIMARY KEY (identity)
);
INSERT INTO "contacts" VALUES('+447700900006',1.79908260159609413144e+09);
CREATE TABLE counts (
	flow TEXT NOT NULL, 
	"group" TEXT NOT NULL, 
	hour DOUBLE NOT NULL, 
	calls INTEGER NOT NULL, 
	PRIMARY KEY (flow, "group")
);
INSERT INTO "counts" VALUES('main','team',1799085600.0,1);
INSERT INTO "counts" VALUES('second','experts',1799082000.0,1);
CREATE TABLE editions (
	name TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (name, at)
);
INSERT INTO "editions" VALUES('group team',1.79908259607373237614e+09,'["equal", ["a", "101", 1, []], ["b", "102", 1, []]]');
INSERT INTO "editions" VALUES('group experts',1.79908259607374191287e+09,'["equal", ["c", "103", 1, []]]');
INSERT INTO "editions" VALUES('group spare',1.79908259607374858852e+09,'["equal", ["b", "102", 1, []], ["hot", "104", 1, []]]');
INSERT INTO "editions" VALUES('flow main',1.79908259607375478747e+09,'["cascade", "team"]');
INSERT INTO "editions" VALUES('flow second',1.79908259607376337053e+09,'["cascade", "experts"]');
INSERT INTO "editions" VALUES('flow shop',1.79908259607377028462e+09,'["cascade", "spare"]');
CREATE TABLE errands (
	id TEXT NOT NULL, 
	is_answer BOOLEAN NOT NULL, 
	at DOUBLE NOT NULL, 
	text TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE leader (
	epoch INTEGER NOT NULL
);
INSERT INTO "leader" VALUES(0);
CREATE TABLE logins (
	agent TEXT NOT NULL, 
	desk TEXT, 
	since DOUBLE NOT NULL, 
	PRIMARY KEY (agent)
);
INSERT INTO "logins" VALUES('hot','201',1.79908259728991150858e+09);
CREATE TABLE marks (
	flow TEXT NOT NULL, 
	"group" TEXT NOT NULL, 
	number TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	PRIMARY KEY (flow, "group")
);
INSERT INTO "marks" VALUES('main','team','101','a');
INSERT INTO "marks" VALUES('second','experts','103','c');
CREATE TABLE memberships (
	agent TEXT NOT NULL, 
	"group" TEXT NOT NULL, 
	is_on BOOLEAN NOT NULL, 
	PRIMARY KEY (agent, "group")
);
INSERT INTO "memberships" VALUES('b','spare',0);
CREATE TABLE notes (
	call TEXT NOT NULL, 
	at DOUBLE NOT NULL, 
	is_wait BOOLEAN NOT NULL, 
	reason TEXT NOT NULL, 
	PRIMARY KEY (call, at, is_wait)
)
 WITHOUT ROWID

;
INSERT INTO "notes" VALUES('cd39f5b8030053ea',1.79908620283839344984e+09,1,'no agent who may take the call is free');
INSERT INTO "notes" VALUES('d6dbce15fa8fc9dd',1.79908259952703857421e+09,1,'no agent who may take the call is free');
CREATE TABLE offers (
	call TEXT NOT NULL, 
	ring INTEGER NOT NULL, 
	agent TEXT NOT NULL, 
	"group" TEXT, 
	offered_at DOUBLE NOT NULL, 
	answered_at DOUBLE, 
	ended_at DOUBLE, 
	outcome TEXT, 
	ending TEXT, 
	reason TEXT NOT NULL, 
	basis TEXT NOT NULL, 
	PRIMARY KEY (call, ring, agent)
)
 WITHOUT ROWID

;
INSERT INTO "offers" VALUES('2c3b082a9b99e68c',1,'a','team',1.7990862051348855495e+09,1.79908620514242291454e+09,NULL,NULL,NULL,'a talked to this caller last','');
INSERT INTO "offers" VALUES('3a0376da4c9faaa1',1,'c','experts',1.79908259950585389143e+09,1.79908259951742649073e+09,1.79908260055402398108e+09,'talked','caller','experts is the first group that can take the call; c is the lowest free agent and there is no mark','||');
INSERT INTO "offers" VALUES('5c7aea266338d5cc',1,'a','team',1799082597.41123,1.79908259743959188462e+09,1.7990825984524819851e+09,'talked','caller','team is the first group that can take the call; a is the lowest free agent and there is no mark','||');
INSERT INTO "offers" VALUES('9f92db53f3e05e79',1,'b','team',1.79908259846312642096e+09,NULL,1.79908259946756720541e+09,'no_answer',NULL,'team is the first group that can take the call; b is the first free agent after the mark at a','101|a|');
INSERT INTO "offers" VALUES('9f92db53f3e05e79',2,'a','team',1.79908259946756720541e+09,1.79908259947835183142e+09,1.79908259949747657783e+09,'talked','agent','the call belongs to team; a is the first free agent after the mark at b','102|b|');
CREATE TABLE overrides (
	schedule TEXT NOT NULL, 
	is_open BOOLEAN, 
	since DOUBLE NOT NULL, 
	until DOUBLE, 
	PRIMARY KEY (schedule)
);
INSERT INTO "overrides" VALUES('office',0,1.79908259722887253762e+09,NULL);
CREATE TABLE pins (
	agent TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	wrong INTEGER NOT NULL, 
	locked_until DOUBLE NOT NULL, 
	PRIMARY KEY (agent)
);
INSERT INTO "pins" VALUES('hot','$argon2id$v=19$m=19456,t=2,p=1$dMorK2XB9e9kNeUA5i8OKw$2vqdDv9pEncuH1mE3Hk3OiMjkaCtVbQb8g4VPLJNJVA',0,0.0);
CREATE TABLE rests (
	agent TEXT NOT NULL, 
	rest TEXT NOT NULL, 
	until DOUBLE NOT NULL, 
	PRIMARY KEY (agent)
);
INSERT INTO "rests" VALUES('b','cooldown',1.79908260446756720538e+09);
INSERT INTO "rests" VALUES('c','wrapup',1.79908260155402398112e+09);
CREATE TABLE ring_hours (
	hour DOUBLE NOT NULL, 
	agent TEXT NOT NULL, 
	"group" TEXT NOT NULL, 
	offered INTEGER NOT NULL, 
	answered INTEGER NOT NULL, 
	missed INTEGER NOT NULL, 
	talk DOUBLE NOT NULL, 
	PRIMARY KEY (hour, agent, "group")
)
 WITHOUT ROWID

;
INSERT INTO "ring_hours" VALUES(1799082000.0,'a','team',2,2,0,1.0320148468017578125e+00);
INSERT INTO "ring_hours" VALUES(1799082000.0,'b','team',1,0,1,0.0);
INSERT INTO "ring_hours" VALUES(1799082000.0,'c','experts',1,1,0,1.03659749031066894531e+00);
CREATE TABLE state_hours (
	hour DOUBLE NOT NULL, 
	agent TEXT NOT NULL, 
	free DOUBLE NOT NULL, 
	ringing DOUBLE NOT NULL, 
	talking DOUBLE NOT NULL, 
	busy DOUBLE NOT NULL, 
	wrapup DOUBLE NOT NULL, 
	cooldown DOUBLE NOT NULL, 
	unreachable DOUBLE NOT NULL, 
	off DOUBLE NOT NULL, 
	logged_out DOUBLE NOT NULL, 
	PRIMARY KEY (hour, agent)
)
 WITHOUT ROWID

;
INSERT INTO "state_hours" VALUES(1799082000.0,'a',3.00218456339836120604e+03,3.914642333984375e-02,1.0320148468017578125e+00,7.90119171142578125e-04,0.0,0.0,6.69843435287475585937e-01,0.0,0.0);
INSERT INTO "state_hours" VALUES(1799082000.0,'b',1.7204380035400390625e+00,1.00444078445434570312e+00,0.0,0.0,0.0,3.00053243279457092294e+03,6.69046640396118164062e-01,0.0,0.0);
INSERT INTO "state_hours" VALUES(1799082000.0,'c',2.82104849815368652343e+00,1.15725994110107421875e-02,1.03659749031066894531e+00,0.0,1.00098633766174316406e+00,0.0,6.68794155120849609375e-01,2.99838735914230346685e+03,0.0);
INSERT INTO "state_hours" VALUES(1799082000.0,'hot',3.00269859266281127926e+03,0.0,0.0,0.0,0.0,0.0,0.0,0.0,1.22776556015014648437e+00);
CREATE TABLE states (
	at DOUBLE NOT NULL, 
	agent TEXT NOT NULL, 
	state TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	away TEXT NOT NULL, 
	PRIMARY KEY (at, agent)
)
 WITHOUT ROWID

;
INSERT INTO "states" VALUES(1.79908259607364177708e+09,'a','unreachable','','');
INSERT INTO "states" VALUES(1.79908259607364177708e+09,'b','unreachable','','');
INSERT INTO "states" VALUES(1.79908259607364177708e+09,'c','unreachable','','');
INSERT INTO "states" VALUES(1.79908259607364177708e+09,'hot','logged_out','','');
INSERT INTO "states" VALUES(1.79908259674243593212e+09,'c','free','','');
INSERT INTO "states" VALUES(1.7990825967426884174e+09,'b','free','','');
INSERT INTO "states" VALUES(1.79908259674348521232e+09,'a','free','','');
INSERT INTO "states" VALUES(1.79908259730140733718e+09,'hot','free','','');
INSERT INTO "states" VALUES(1.79908259736782503122e+09,'b','free','','spare');
INSERT INTO "states" VALUES(1799082597.41123,'a','ringing','','');
INSERT INTO "states" VALUES(1.79908259743959188462e+09,'a','talking','','');
INSERT INTO "states" VALUES(1.7990825984524819851e+09,'a','busy','','');
INSERT INTO "states" VALUES(1.79908259845276427262e+09,'a','free','','');
INSERT INTO "states" VALUES(1.79908259846312642096e+09,'b','ringing','','spare');
INSERT INTO "states" VALUES(1.79908259946756720541e+09,'a','ringing','','');
INSERT INTO "states" VALUES(1.79908259946756720541e+09,'b','cooldown','','spare');
INSERT INTO "states" VALUES(1.79908259947835183142e+09,'a','talking','','');
INSERT INTO "states" VALUES(1.79908259949747657783e+09,'a','busy','','');
INSERT INTO "states" VALUES(1.79908259949798440932e+09,'a','free','','');
INSERT INTO "states" VALUES(1.79908259950585389143e+09,'c','ringing','','');
INSERT INTO "states" VALUES(1.79908259951742649073e+09,'c','talking','','');
INSERT INTO "states" VALUES(1.79908260055402398108e+09,'c','wrapup','','');
INSERT INTO "states" VALUES(1.79908260155501031874e+09,'c','free','','');
INSERT INTO "states" VALUES(1.79908260161264085767e+09,'c','off','lunch','');
INSERT INTO "states" VALUES(1.79908620266285872463e+09,'a','unreachable','','');
INSERT INTO "states" VALUES(1.79908620266285872463e+09,'b','unreachable','','spare');
INSERT INTO "states" VALUES(1.79908620266285872463e+09,'c','off','lunch','');
INSERT INTO "states" VALUES(1.79908620266285872463e+09,'hot','unreachable','','');
INSERT INTO "states" VALUES(1.79908620267737960813e+09,'a','free','','');
INSERT INTO "states" VALUES(1.79908620267749571794e+09,'b','free','','spare');
INSERT INTO "states" VALUES(1.79908620267755770686e+09,'hot','free','','');
INSERT INTO "states" VALUES(1.7990862051348855495e+09,'a','ringing','','');
INSERT INTO "states" VALUES(1.79908620514242291454e+09,'a','talking','','');
CREATE TABLE sticky (
	flow TEXT NOT NULL, 
	caller TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	talked_at DOUBLE NOT NULL, 
	PRIMARY KEY (flow, caller)
);
INSERT INTO "sticky" VALUES('main','+447700900001','a',1.79908620514242291454e+09);
INSERT INTO "sticky" VALUES('main','+447700900002','a',1.79908259949747657783e+09);
INSERT INTO "sticky" VALUES('main','+447700900006','b',1.79908260159609413144e+09);
CREATE TABLE summed (
	id INTEGER NOT NULL, 
	through DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "summed" VALUES(1,1799085600.0);
CREATE TABLE switches (
	agent TEXT NOT NULL, 
	is_on BOOLEAN NOT NULL, 
	reason TEXT NOT NULL, 
	until DOUBLE, 
	PRIMARY KEY (agent)
);
INSERT INTO "switches" VALUES('a',1,'',NULL);
INSERT INTO "switches" VALUES('b',1,'',NULL);
INSERT INTO "switches" VALUES('c',0,'lunch',NULL);
INSERT INTO "switches" VALUES('hot',1,'',NULL);
CREATE TABLE tallies (
	agent TEXT NOT NULL, 
	day INTEGER NOT NULL, 
	calls INTEGER NOT NULL, 
	misses INTEGER NOT NULL, 
	talk DOUBLE NOT NULL, 
	last_at DOUBLE NOT NULL, 
	PRIMARY KEY (agent)
);
INSERT INTO "tallies" VALUES('a',739985,2,0,1.0320148468017578125e+00,1.79908259949747657783e+09);
INSERT INTO "tallies" VALUES('b',739985,0,1,0.0,1.79908259946756720541e+09);
INSERT INTO "tallies" VALUES('c',739985,1,0,1.03659749031066894531e+00,1.79908260055402398108e+09);
CREATE TABLE tokens (
	id TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	user TEXT NOT NULL, 
	label TEXT NOT NULL, 
	is_session BOOLEAN NOT NULL, 
	made_at DOUBLE NOT NULL, 
	expires_at DOUBLE, 
	PRIMARY KEY (id)
);
INSERT INTO "tokens" VALUES('4fc5a46f','44a2f16b470febba8f43e58e119515fa146880443dc16f57ea4c4b366493104d','boss','wallboard',0,1.79908260161714029308e+09,NULL);
CREATE TABLE users (
	name TEXT NOT NULL, 
	hash TEXT NOT NULL, 
	role TEXT NOT NULL, 
	groups TEXT NOT NULL, 
	agent TEXT, 
	PRIMARY KEY (name)
);
INSERT INTO "users" VALUES('boss','$argon2id$v=19$m=19456,t=2,p=1$W4JHrmFE4oIj0DJKUyxKmw$rF4qgExEux6DJtf0AlEmA+7ctPVv6Han/SRtA5Xwrf4','admin','',NULL);
INSERT INTO "users" VALUES('lead','','supervisor','team','a');
CREATE INDEX calls_by_agent ON calls (agent, arrived_at);
CREATE INDEX calls_by_arrival ON calls (arrived_at);
CREATE INDEX calls_by_caller ON calls (identity, arrived_at);
CREATE INDEX calls_by_channel ON calls (uniqueid);
CREATE INDEX calls_open ON calls (id) WHERE ended_at IS NULL;
CREATE INDEX offers_by_time ON offers (offered_at);
CREATE INDEX offers_open ON offers (call) WHERE ended_at IS NULL;
COMMIT;
