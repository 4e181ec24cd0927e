CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.audit (
    at double precision NOT NULL,
    id text NOT NULL,
    who text NOT NULL,
    source text NOT NULL,
    action text NOT NULL,
    details text NOT NULL
);
CREATE TABLE public.call_hours (
    hour double precision NOT NULL,
    flow text NOT NULL,
    number text NOT NULL,
    "group" text NOT NULL,
    offered integer NOT NULL,
    answered integer NOT NULL,
    abandoned integer NOT NULL,
    closed integer NOT NULL,
    in_time integer NOT NULL,
    missed integer NOT NULL,
    wait double precision NOT NULL,
    longest_wait double precision NOT NULL,
    talk double precision NOT NULL
);
CREATE TABLE public.callbacks (
    id text NOT NULL,
    flow text NOT NULL,
    number text NOT NULL,
    caller text NOT NULL,
    ticket text NOT NULL,
    requested_at double precision NOT NULL,
    due_at double precision NOT NULL,
    attempts integer NOT NULL,
    ended_at double precision,
    outcome text,
    priority integer NOT NULL,
    skills text NOT NULL,
    pbx text NOT NULL
);
CREATE TABLE public.calls (
    id text NOT NULL,
    pbx text NOT NULL,
    uniqueid text NOT NULL,
    linkedid text NOT NULL,
    number text NOT NULL,
    caller text NOT NULL,
    caller_name text NOT NULL,
    label text NOT NULL,
    identity text,
    flow text,
    "group" text,
    agent text,
    rings integer NOT NULL,
    first_position integer NOT NULL,
    last_position integer,
    key text,
    arrived_at double precision NOT NULL,
    answered_at double precision,
    ended_at double precision,
    result text,
    reason text NOT NULL,
    service_level double precision NOT NULL,
    callback boolean NOT NULL,
    amended boolean NOT NULL,
    priority integer,
    skills text NOT NULL,
    named text
);
CREATE TABLE public.confirmations (
    pbx text NOT NULL,
    agent text NOT NULL,
    is_on boolean,
    unsettled_since double precision
);
CREATE TABLE public.contacts (
    identity text NOT NULL,
    at double precision NOT NULL
);
CREATE TABLE public.counts (
    flow text NOT NULL,
    "group" text NOT NULL,
    hour double precision NOT NULL,
    calls integer NOT NULL
);
CREATE TABLE public.editions (
    name text NOT NULL,
    at double precision NOT NULL,
    text text NOT NULL
);
CREATE UNLOGGED TABLE public.errands (
    id text NOT NULL,
    is_answer boolean NOT NULL,
    at double precision NOT NULL,
    text text NOT NULL
);
CREATE TABLE public.leader (
    epoch integer NOT NULL
);
CREATE TABLE public.logins (
    agent text NOT NULL,
    desk text,
    since double precision NOT NULL
);
CREATE TABLE public.marks (
    flow text NOT NULL,
    "group" text NOT NULL,
    number text NOT NULL,
    agent text NOT NULL
);
CREATE TABLE public.memberships (
    agent text NOT NULL,
    "group" text NOT NULL,
    is_on boolean NOT NULL
);
CREATE TABLE public.notes (
    call text NOT NULL,
    at double precision NOT NULL,
    is_wait boolean NOT NULL,
    reason text NOT NULL
);
CREATE TABLE public.offers (
    call text NOT NULL,
    ring integer NOT NULL,
    agent text NOT NULL,
    "group" text,
    offered_at double precision NOT NULL,
    answered_at double precision,
    ended_at double precision,
    outcome text,
    ending text,
    reason text NOT NULL,
    basis text NOT NULL
);
CREATE TABLE public.overrides (
    schedule text NOT NULL,
    is_open boolean,
    since double precision NOT NULL,
    until double precision
);
CREATE TABLE public.pins (
    agent text NOT NULL,
    hash text NOT NULL,
    wrong integer NOT NULL,
    locked_until double precision NOT NULL
);
CREATE TABLE public.rests (
    agent text NOT NULL,
    rest text NOT NULL,
    until double precision NOT NULL
);
CREATE TABLE public.ring_hours (
    hour double precision NOT NULL,
    agent text NOT NULL,
    "group" text NOT NULL,
    offered integer NOT NULL,
    answered integer NOT NULL,
    missed integer NOT NULL,
    talk double precision NOT NULL
);
CREATE TABLE public.state_hours (
    hour double precision NOT NULL,
    agent text NOT NULL,
    free double precision NOT NULL,
    ringing double precision NOT NULL,
    talking double precision NOT NULL,
    busy double precision NOT NULL,
    wrapup double precision NOT NULL,
    cooldown double precision NOT NULL,
    unreachable double precision NOT NULL,
    off double precision NOT NULL,
    logged_out double precision NOT NULL
);
CREATE TABLE public.states (
    at double precision NOT NULL,
    agent text NOT NULL,
    state text NOT NULL,
    reason text NOT NULL,
    away text NOT NULL
);
CREATE TABLE public.sticky (
    flow text NOT NULL,
    caller text NOT NULL,
    agent text NOT NULL,
    talked_at double precision NOT NULL
);
CREATE TABLE public.summed (
    id integer NOT NULL,
    through double precision NOT NULL
);
CREATE TABLE public.switches (
    agent text NOT NULL,
    is_on boolean NOT NULL,
    reason text NOT NULL,
    until double precision
);
CREATE TABLE public.tallies (
    agent text NOT NULL,
    day integer NOT NULL,
    calls integer NOT NULL,
    misses integer NOT NULL,
    talk double precision NOT NULL,
    last_at double precision NOT NULL
);
CREATE TABLE public.tokens (
    id text NOT NULL,
    hash text NOT NULL,
    "user" text NOT NULL,
    label text NOT NULL,
    is_session boolean NOT NULL,
    made_at double precision NOT NULL,
    expires_at double precision
);
CREATE TABLE public.users (
    name text NOT NULL,
    hash text NOT NULL,
    role text NOT NULL,
    groups text NOT NULL,
    agent text
);
INSERT INTO public.alembic_version VALUES ('first');
INSERT INTO public.audit VALUES (1799082607.1681821, '7ce6ec92', 'root', 'command line', 'add_user', '{"name": "boss", "role": "admin", "groups": [], "agent": null}');
INSERT INTO public.audit VALUES (1799082607.1733258, '124805ee', 'root', 'command line', 'add_user', '{"name": "lead", "role": "supervisor", "groups": ["team"], "agent": "a"}');
INSERT INTO public.audit VALUES (1799082607.2090504, '4a5023ac', 'root', 'command line', 'set_pin', '{"agent": "hot"}');
INSERT INTO public.audit VALUES (1799082607.2249792, 'bdf59c58', 'root', 'command line', 'override', '{"schedule": "office", "is_open": false}');
INSERT INTO public.audit VALUES (1799082607.235665, '610bee0f', 'root', 'command line', 'login', '{"agent": "hot", "desk": "201"}');
INSERT INTO public.audit VALUES (1799082607.2492085, '7daff996', 'root', 'command line', 'switch', '{"agent": "b", "on": false, "group": "spare"}');
INSERT INTO public.audit VALUES (1799082611.5519242, '4f3407a0', 'root', 'command line', 'switch', '{"agent": "c", "on": false, "reason": "lunch"}');
INSERT INTO public.audit VALUES (1799082611.5601692, 'e2d37a28', 'root', 'command line', 'add_token', '{"user": "boss", "label": "wallboard"}');
INSERT INTO public.call_hours VALUES (1799082000, 'main', '+442079460000', 'team', 2, 2, 0, 0, 2, 1, 1.0252153873443604, 1.0175304412841797, 1.0323917865753174);
INSERT INTO public.call_hours VALUES (1799082000, 'second', '+442079460001', '', 1, 0, 1, 0, 0, 0, 0, 1.017190933227539, 0);
INSERT INTO public.call_hours VALUES (1799082000, 'second', '+442079460001', 'experts', 1, 1, 0, 0, 1, 0, 0.012018918991088867, 0.012018918991088867, 1.0466532707214355);
INSERT INTO public.call_hours VALUES (1799082000, 'shop', 'shop', '', 1, 0, 0, 1, 0, 0, 0, 0.00019693374633789062, 0);
INSERT INTO public.callbacks VALUES ('09442ed593518117', 'second', '+442079460001', '+442079460123', 'second~~1799086214.2782102~admitted~wb~~0', 1799086214.6984992, 1799086217.6984992, 0, NULL, NULL, 0, '', 'lab');
INSERT INTO public.calls VALUES ('20bc678ef4a173ed', 'lab', '1799082607.44', '1799082607.44', '+442079460000', '07700900001', 'call0000001', '', '+447700900001', 'main', 'team', 'a', 1, 1, NULL, NULL, 1799082607.2581635, 1799082607.2658484, 1799082608.2792068, 'answered', 'a talked to the caller', 20, false, false, NULL, '', NULL);
INSERT INTO public.calls VALUES ('801a8f7a0d05a615', 'lab', '1799082608.46', '1799082608.46', '+442079460000', '07700900002', 'call0000002', '', '+447700900002', 'main', 'team', 'a', 2, 1, NULL, NULL, 1799082608.2881057, 1799082609.3056362, 1799082609.3246696, 'answered', 'a talked to the caller', 20, false, false, NULL, '', NULL);
INSERT INTO public.calls VALUES ('f7a7c0ed75585def', 'lab', '1799082609.51', '1799082609.51', '+442079460001', '07700900004', 'call0000004', '', '+447700900004', 'second', NULL, NULL, 0, 1, 1, NULL, 1799082609.3670294, NULL, 1799082610.3842204, 'abandoned', 'the caller hung up', 20, false, false, NULL, '', NULL);
INSERT INTO public.calls VALUES ('e0792fa93b17eeba', 'lab', '1799082609.49', '1799082609.49', '+442079460001', '07700900003', 'call0000003', '', '+447700900003', 'second', 'experts', 'c', 1, 1, NULL, NULL, 1799082609.3324082, 1799082609.344427, 1799082610.3910804, 'answered', 'c talked to the caller', 20, false, false, NULL, '', NULL);
INSERT INTO public.calls VALUES ('f60524cb75379486', 'lab', '1799082611.52', '1799082611.52', 'shop', '07700900005', 'call0000005', '', '+447700900005', 'shop', NULL, NULL, 0, 0, 1, NULL, 1799082611.4256425, NULL, 1799082611.4258394, 'closed', 'shop is closed', 20, false, false, NULL, '', NULL);
INSERT INTO public.calls VALUES ('09442ed593518117', 'lab', '1799082614.70', '1799082614.70', '+442079460001', '02079460123', 'call0000007', '', '+442079460123', 'second', NULL, NULL, 0, 1, 1, '1', 1799086214.2782102, NULL, 1799086214.701169, 'callback', 'the caller asked to be called back', 20, false, false, NULL, '', NULL);
INSERT INTO public.calls VALUES ('739475c38d7ded4b', 'lab', '1799082616.71', '1799082616.71', '+442079460000', '07700900001', 'call0000008', '', '+447700900001', 'main', 'team', NULL, 0, 1, NULL, NULL, 1799086216.5867546, NULL, NULL, NULL, '', 20, false, false, NULL, '', NULL);
INSERT INTO public.confirmations VALUES ('lab', 'b', true, NULL);
INSERT INTO public.confirmations VALUES ('lab', 'hot', true, NULL);
INSERT INTO public.confirmations VALUES ('lab', 'a', true, NULL);
INSERT INTO public.confirmations VALUES ('lab', 'c', false, NULL);
INSERT INTO public.contacts VALUES ('+447700900006', 1799082611.4680178);
INSERT INTO public.counts VALUES ('second', 'experts', 1799082000, 1);
INSERT INTO public.counts VALUES ('main', 'team', 1799085600, 1);
INSERT INTO public.editions VALUES ('group team', 1799082606.5669873, '["equal", ["a", "101", 1, []], ["b", "102", 1, []]]');
INSERT INTO public.editions VALUES ('group experts', 1799082606.5669975, '["equal", ["c", "103", 1, []]]');
INSERT INTO public.editions VALUES ('group spare', 1799082606.567004, '["equal", ["b", "102", 1, []], ["hot", "104", 1, []]]');
INSERT INTO public.editions VALUES ('flow main', 1799082606.5670102, '["cascade", "team"]');
INSERT INTO public.editions VALUES ('flow second', 1799082606.567019, '["cascade", "experts"]');
INSERT INTO public.editions VALUES ('flow shop', 1799082606.567026, '["cascade", "spare"]');
INSERT INTO public.errands VALUES ('c3da4d9191d83e9d2ab6b97063ee4180', true, 1799082614.165767, '{"answer":{"ready":false,"epoch":2,"routers":[],"pbx":[{"id":"lab","in_step":false,"trouble":"not connected yet"}],"warnings":[],"agents":[{"id":"a","name":"Desk é","number":"101","on":true,"reason":"","state":"unreachable","since":1799086214.1059546,"calls":[],"groups":["team"],"off_in":[],"desk":null},{"id":"b","name":"","number":"102","on":true,"reason":"","state":"unreachable","since":1799086214.1059546,"calls":[],"groups":["team"],"off_in":["spare"],"desk":null},{"id":"c","name":"","number":"103","on":false,"reason":"lunch","state":"off","since":1799086214.1059546,"calls":[],"groups":["experts"],"off_in":[],"desk":null},{"id":"hot","name":"","number":"104","on":true,"reason":"","state":"unreachable","since":1799086214.1059546,"calls":[],"groups":["spare"],"off_in":[],"desk":"201"}],"groups":[{"id":"team","strategy":"equal","agents":2,"present":0,"free":0,"waiting":0},{"id":"experts","strategy":"equal","agents":1,"present":0,"free":0,"waiting":0},{"id":"spare","strategy":"equal","agents":2,"present":0,"free":0,"waiting":0}],"flows":[{"id":"main","distribution":"cascade","waiting":0,"longest_wait":0.0,"groups":[{"group":"team","calls_this_hour":0,"share":null,"mark":"a","next":null}]},{"id":"second","distribution":"cascade","waiting":0,"longest_wait":0.0,"groups":[{"group":"experts","calls_this_hour":0,"share":null,"mark":"c","next":null}]},{"id":"shop","distribution":"cascade","waiting":0,"longest_wait":0.0,"groups":[{"group":"spare","calls_this_hour":0,"share":null,"mark":null,"next":null}]}],"schedules":[{"id":"office","open":false,"overridden":true,"until":null}],"waiting":[],"callbacks":[]}}');
INSERT INTO public.leader VALUES (2);
INSERT INTO public.logins VALUES ('hot', '201', 1799082607.2309806);
INSERT INTO public.marks VALUES ('main', 'team', '101', 'a');
INSERT INTO public.marks VALUES ('second', 'experts', '103', 'c');
INSERT INTO public.memberships VALUES ('b', 'spare', false);
INSERT INTO public.notes VALUES ('f7a7c0ed75585def', 1799082609.3672116, true, 'no agent who may take the call is free');
INSERT INTO public.notes VALUES ('09442ed593518117', 1799086214.2784882, true, 'no agent who may take the call is free');
INSERT INTO public.offers VALUES ('20bc678ef4a173ed', 1, 'a', 'team', 1799082607.2583125, 1799082607.2658484, 1799082608.2792068, 'talked', 'caller', 'team is the first group that can take the call; a is the lowest free agent and there is no mark', '||');
INSERT INTO public.offers VALUES ('801a8f7a0d05a615', 1, 'b', 'team', 1799082608.2882626, NULL, 1799082609.296463, 'no_answer', NULL, 'team is the first group that can take the call; b is the first free agent after the mark at a', '101|a|');
INSERT INTO public.offers VALUES ('801a8f7a0d05a615', 2, 'a', 'team', 1799082609.296463, 1799082609.3056362, 1799082609.3246696, 'talked', 'agent', 'the call belongs to team; a is the first free agent after the mark at b', '102|b|');
INSERT INTO public.offers VALUES ('e0792fa93b17eeba', 1, 'c', 'experts', 1799082609.3325453, 1799082609.344427, 1799082610.3910804, 'talked', 'caller', 'experts is the first group that can take the call; c is the lowest free agent and there is no mark', '||');
INSERT INTO public.offers VALUES ('739475c38d7ded4b', 1, 'a', 'team', 1799086216.5875237, 1799086216.6078596, NULL, NULL, NULL, 'a talked to this caller last', '');
INSERT INTO public.overrides VALUES ('office', false, 1799082607.2135851, NULL);
INSERT INTO public.pins VALUES ('hot', '$argon2id$v=19$m=19456,t=2,p=1$zbC/fPGUouHXvE6pmB5NTA$6uqT42xDyb3m25ZsNyt+J5MWAh0ppusSPBSlQJXsvw4', 0, 0);
INSERT INTO public.rests VALUES ('b', 'cooldown', 1799082614.296463);
INSERT INTO public.rests VALUES ('c', 'wrapup', 1799082611.3910804);
INSERT INTO public.ring_hours VALUES (1799082000, 'a', 'team', 2, 2, 0, 1.0323917865753174);
INSERT INTO public.ring_hours VALUES (1799082000, 'b', 'team', 1, 0, 1, 0);
INSERT INTO public.ring_hours VALUES (1799082000, 'c', 'experts', 1, 1, 0, 1.0466532707214355);
INSERT INTO public.state_hours VALUES (1799082000, 'a', 2991.847109079361, 0.016709089279174805, 1.0323917865753174, 0.0006580352783203125, 0, 0, 0.5362319946289062, 0, 0);
INSERT INTO public.state_hours VALUES (1799082000, 'b', 1.1872596740722656, 1.0082004070281982, 0, 0, 0, 2990.7035369873047, 0.5341029167175293, 0, 0);
INSERT INTO public.state_hours VALUES (1799082000, 'c', 2.3876123428344727, 0.011881828308105469, 1.0466532707214355, 0, 1.001157283782959, 0, 0.5360677242279053, 2988.449727535248, 0);
INSERT INTO public.state_hours VALUES (1799082000, 'hot', 2992.7671835422516, 0, 0, 0, 0, 0, 0, 0, 0.6659164428710938);
INSERT INTO public.states VALUES (1799082606.5669, 'a', 'unreachable', '', '');
INSERT INTO public.states VALUES (1799082606.5669, 'b', 'unreachable', '', '');
INSERT INTO public.states VALUES (1799082606.5669, 'c', 'unreachable', '', '');
INSERT INTO public.states VALUES (1799082606.5669, 'hot', 'logged_out', '', '');
INSERT INTO public.states VALUES (1799082607.101003, 'b', 'free', '', '');
INSERT INTO public.states VALUES (1799082607.1029677, 'c', 'free', '', '');
INSERT INTO public.states VALUES (1799082607.103132, 'a', 'free', '', '');
INSERT INTO public.states VALUES (1799082607.2328165, 'hot', 'free', '', '');
INSERT INTO public.states VALUES (1799082607.2448888, 'b', 'free', '', 'spare');
INSERT INTO public.states VALUES (1799082607.2583125, 'a', 'ringing', '', '');
INSERT INTO public.states VALUES (1799082607.2658484, 'a', 'talking', '', '');
INSERT INTO public.states VALUES (1799082608.2792068, 'a', 'busy', '', '');
INSERT INTO public.states VALUES (1799082608.2797172, 'a', 'free', '', '');
INSERT INTO public.states VALUES (1799082608.2882626, 'b', 'ringing', '', 'spare');
INSERT INTO public.states VALUES (1799082609.296463, 'b', 'cooldown', '', 'spare');
INSERT INTO public.states VALUES (1799082609.296463, 'a', 'ringing', '', '');
INSERT INTO public.states VALUES (1799082609.3056362, 'a', 'talking', '', '');
INSERT INTO public.states VALUES (1799082609.3246696, 'a', 'busy', '', '');
INSERT INTO public.states VALUES (1799082609.3248172, 'a', 'free', '', '');
INSERT INTO public.states VALUES (1799082609.3325453, 'c', 'ringing', '', '');
INSERT INTO public.states VALUES (1799082609.344427, 'c', 'talking', '', '');
INSERT INTO public.states VALUES (1799082610.3910804, 'c', 'wrapup', '', '');
INSERT INTO public.states VALUES (1799082611.3922377, 'c', 'free', '', '');
INSERT INTO public.states VALUES (1799082611.5502725, 'c', 'off', 'lunch', '');
INSERT INTO public.states VALUES (1799086214.1059546, 'a', 'unreachable', '', '');
INSERT INTO public.states VALUES (1799086214.1059546, 'b', 'unreachable', '', 'spare');
INSERT INTO public.states VALUES (1799086214.1059546, 'c', 'off', 'lunch', '');
INSERT INTO public.states VALUES (1799086214.1059546, 'hot', 'unreachable', '', '');
INSERT INTO public.states VALUES (1799086214.150905, 'a', 'free', '', '');
INSERT INTO public.states VALUES (1799086214.1513095, 'b', 'free', '', 'spare');
INSERT INTO public.states VALUES (1799086214.1513784, 'hot', 'free', '', '');
INSERT INTO public.states VALUES (1799086216.5875237, 'a', 'ringing', '', '');
INSERT INTO public.states VALUES (1799086216.6078596, 'a', 'talking', '', '');
INSERT INTO public.sticky VALUES ('main', '+447700900002', 'a', 1799082609.3246696);
INSERT INTO public.sticky VALUES ('main', '+447700900006', 'b', 1799082611.4680178);
INSERT INTO public.sticky VALUES ('main', '+447700900001', 'a', 1799086216.6078596);
INSERT INTO public.summed VALUES (1, 1799085600);
INSERT INTO public.switches VALUES ('a', true, '', NULL);
INSERT INTO public.switches VALUES ('b', true, '', NULL);
INSERT INTO public.switches VALUES ('hot', true, '', NULL);
INSERT INTO public.switches VALUES ('c', false, 'lunch', NULL);
INSERT INTO public.tallies VALUES ('b', 739985, 0, 1, 0, 1799082609.296463);
INSERT INTO public.tallies VALUES ('a', 739985, 2, 0, 1.0323917865753174, 1799082609.3246696);
INSERT INTO public.tallies VALUES ('c', 739985, 1, 0, 1.0466532707214355, 1799082610.3910804);
INSERT INTO public.tokens VALUES ('cd0e63fe', '837319cb4a9fe030e9b135439a64b8a696d13240e9924b9387275093a47c67a1', 'boss', 'wallboard', false, 1799082611.5577402, NULL);
INSERT INTO public.users VALUES ('boss', '$argon2id$v=19$m=19456,t=2,p=1$e1vm4u5G+q0/qZQvJr5X+Q$FYaWCBZmXysIbLYoKGTnIW60wlB89UPYygP0HCwEg0I', 'admin', '', NULL);
INSERT INTO public.users VALUES ('lead', '', 'supervisor', 'team', 'a');
ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.audit
    ADD CONSTRAINT audit_pkey PRIMARY KEY (at, id);
ALTER TABLE ONLY public.call_hours
    ADD CONSTRAINT call_hours_pkey PRIMARY KEY (hour, flow, number, "group");
ALTER TABLE ONLY public.callbacks
    ADD CONSTRAINT callbacks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.confirmations
    ADD CONSTRAINT confirmations_pkey PRIMARY KEY (pbx, agent);
ALTER TABLE ONLY public.contacts
    ADD CONSTRAINT contacts_pkey PRIMARY KEY (identity);
ALTER TABLE ONLY public.counts
    ADD CONSTRAINT counts_pkey PRIMARY KEY (flow, "group");
ALTER TABLE ONLY public.editions
    ADD CONSTRAINT editions_pkey PRIMARY KEY (name, at);
ALTER TABLE ONLY public.errands
    ADD CONSTRAINT errands_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.logins
    ADD CONSTRAINT logins_pkey PRIMARY KEY (agent);
ALTER TABLE ONLY public.marks
    ADD CONSTRAINT marks_pkey PRIMARY KEY (flow, "group");
ALTER TABLE ONLY public.memberships
    ADD CONSTRAINT memberships_pkey PRIMARY KEY (agent, "group");
ALTER TABLE ONLY public.notes
    ADD CONSTRAINT notes_pkey PRIMARY KEY (call, at, is_wait);
ALTER TABLE ONLY public.offers
    ADD CONSTRAINT offers_pkey PRIMARY KEY (call, ring, agent);
ALTER TABLE ONLY public.overrides
    ADD CONSTRAINT overrides_pkey PRIMARY KEY (schedule);
ALTER TABLE ONLY public.pins
    ADD CONSTRAINT pins_pkey PRIMARY KEY (agent);
ALTER TABLE ONLY public.rests
    ADD CONSTRAINT rests_pkey PRIMARY KEY (agent);
ALTER TABLE ONLY public.ring_hours
    ADD CONSTRAINT ring_hours_pkey PRIMARY KEY (hour, agent, "group");
ALTER TABLE ONLY public.state_hours
    ADD CONSTRAINT state_hours_pkey PRIMARY KEY (hour, agent);
ALTER TABLE ONLY public.states
    ADD CONSTRAINT states_pkey PRIMARY KEY (at, agent);
ALTER TABLE ONLY public.sticky
    ADD CONSTRAINT sticky_pkey PRIMARY KEY (flow, caller);
ALTER TABLE ONLY public.summed
    ADD CONSTRAINT summed_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.switches
    ADD CONSTRAINT switches_pkey PRIMARY KEY (agent);
ALTER TABLE ONLY public.tallies
    ADD CONSTRAINT tallies_pkey PRIMARY KEY (agent);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.users
    ADD CONSTRAINT users_pkey PRIMARY KEY (name);
CREATE INDEX calls_by_agent ON public.calls USING btree (agent, arrived_at);
CREATE INDEX calls_by_arrival ON public.calls USING btree (arrived_at);
CREATE INDEX calls_by_caller ON public.calls USING btree (identity, arrived_at);
CREATE INDEX calls_by_channel ON public.calls USING btree (uniqueid);
CREATE INDEX calls_open ON public.calls USING btree (id) WHERE (ended_at IS NULL);
CREATE INDEX offers_by_time ON public.offers USING btree (offered_at);
CREATE INDEX offers_open ON public.offers USING btree (call) WHERE (ended_at IS NULL);
