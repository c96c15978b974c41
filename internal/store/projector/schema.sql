-- A search, and a filter that no index serves, reads every row of orders. So the bulk of each is in bodies.
CREATE TABLE orders (
    position    INTEGER PRIMARY KEY, -- 1 for the first order in the log, and so on
    id          TEXT NOT NULL,
    status      TEXT NOT NULL,
    agent       TEXT NOT NULL,
    work        TEXT NOT NULL,
    tool        TEXT NOT NULL,
    amount      INTEGER NOT NULL,    -- in minor units, such as cents
    cost        INTEGER NOT NULL,    -- what a CONFIRMED order spent, in minor units
    currency    TEXT NOT NULL,
    created_at  TEXT NOT NULL,       -- UTC
    closed_at   TEXT,                -- NULL while the order is open
    description TEXT NOT NULL,
    arguments   TEXT NOT NULL,       -- as JSON
    reference   TEXT NOT NULL,       -- the receiver's name for it, if any
    flagged     INTEGER NOT NULL     -- 1 once an operator has marked it as wrong
) STRICT;

CREATE TABLE bodies (
    position INTEGER PRIMARY KEY, -- the order's
    commits  TEXT NOT NULL,       -- the sequences of the commits that name it, each after a space
    body     BLOB NOT NULL        -- the whole order, in a form that only this release reads
) STRICT;

-- SQLite ends every index with the position, so each also gives a page's order.
CREATE UNIQUE INDEX orders_by_id ON orders (id);
CREATE INDEX orders_by_status ON orders (status);
CREATE INDEX orders_by_agent ON orders (agent);
CREATE INDEX orders_by_work ON orders (work);
CREATE INDEX orders_by_tool ON orders (tool);

-- In labels and mandate_orders, block is the position divided by 16384. It keeps new rows
-- together, where keyed by value alone each write would touch pages all over the table.
CREATE TABLE labels (            -- one row for each label of each order
    block    INTEGER NOT NULL,
    name     TEXT NOT NULL,
    value    TEXT NOT NULL,
    position INTEGER NOT NULL,   -- the order's
    PRIMARY KEY (block, name, value, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE mandates (      -- a row for each mandate within itself, and one within each ancestor
    number INTEGER NOT NULL, -- 1 for the first mandate in the log, and so on
    id     TEXT NOT NULL,
    agent  TEXT NOT NULL,
    within TEXT NOT NULL,
    holder TEXT NOT NULL,    -- the agent of the mandate that it is within
    PRIMARY KEY (number, within)
) STRICT, WITHOUT ROWID;

CREATE INDEX mandates_by_id ON mandates (id);
CREATE INDEX mandates_by_agent ON mandates (agent);
CREATE INDEX mandates_by_within ON mandates (within);
CREATE INDEX mandates_by_holder ON mandates (holder);

CREATE TABLE mandate_orders ( -- the orders that each mandate approved
    block    INTEGER NOT NULL,
    mandate  TEXT NOT NULL,
    position INTEGER NOT NULL,
    PRIMARY KEY (block, mandate, position)
) STRICT, WITHOUT ROWID;

CREATE TABLE spending (         -- CONFIRMED orders, by the quarter of an hour in which they settled
    start  INTEGER PRIMARY KEY, -- Unix time
    cost   INTEGER NOT NULL,
    orders INTEGER NOT NULL
) STRICT;

CREATE TABLE agent_spending ( -- the same for each agent
    span   INTEGER NOT NULL,  -- start divided by 1048576, which is 12 days. It keeps new rows together
    agent  TEXT NOT NULL,
    start  INTEGER NOT NULL,
    cost   INTEGER NOT NULL,
    orders INTEGER NOT NULL,
    PRIMARY KEY (span, agent, start)
) STRICT, WITHOUT ROWID;

CREATE TABLE adjustments (     -- each correction of what an order cost, in the order of the log
    id       TEXT NOT NULL,    -- the order's
    at       TEXT NOT NULL,    -- UTC
    was      INTEGER NOT NULL, -- in minor units
    became   INTEGER NOT NULL,
    operator TEXT NOT NULL,
    evidence TEXT NOT NULL
) STRICT;

CREATE INDEX adjustments_by_id ON adjustments (id);

CREATE TABLE budget (          -- one row, in minor units
    currency TEXT NOT NULL,
    ceiling  INTEGER,          -- NULL when there is none
    reserved INTEGER NOT NULL,
    spent    INTEGER NOT NULL,
    sequence INTEGER NOT NULL  -- the last message of the log that the views reflect
) STRICT;
INSERT INTO budget VALUES ('', NULL, 0, 0, 0);

CREATE TABLE progress (          -- one row: where the projector resumes
    chain       TEXT NOT NULL,   -- its place in the log, as JSON
    last_commit INTEGER NOT NULL -- the sequence of the commit whose hash the chain holds
) STRICT;

CREATE TABLE policies (            -- one row for each version
    version      INTEGER PRIMARY KEY,
    sequence     INTEGER NOT NULL, -- of the commit that holds it
    installed_at TEXT NOT NULL,    -- UTC
    installed_by TEXT NOT NULL,
    raised       INTEGER NOT NULL  -- 1 if it raised a limit
) STRICT;

CREATE TABLE record_changes (  -- the commits that set, deleted or fetched each record
    kind     TEXT NOT NULL,
    name     TEXT NOT NULL,
    fetched  INTEGER NOT NULL, -- 1 for a live record
    sequence INTEGER NOT NULL,
    PRIMARY KEY (kind, name, fetched, sequence)
) STRICT, WITHOUT ROWID;
