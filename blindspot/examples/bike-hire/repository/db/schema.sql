CREATE TABLE rides (
    id bigserial PRIMARY KEY,
    rider_email text NOT NULL,
    started_at timestamptz NOT NULL,
    ended_at timestamptz,
    end_station integer,
    fare_cents integer
);

CREATE TABLE positions (
    ride_id bigint NOT NULL REFERENCES rides,
    seen_at timestamptz NOT NULL,
    place point NOT NULL
);

CREATE TABLE outbox (
    id bigserial PRIMARY KEY,
    recipient text NOT NULL,
    body text NOT NULL,
    sent_at timestamptz
);
