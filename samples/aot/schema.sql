-- The compiler relies on these constraints, and the runtime checks the tables against them.

CREATE TABLE customers (
    id   INTEGER PRIMARY KEY,
    city VARCHAR NOT NULL
);

CREATE TABLE orders (
    customer INTEGER NOT NULL,
    amount   DECIMAL(9,2) NOT NULL CHECK (amount BETWEEN 0 AND 10000)
);
