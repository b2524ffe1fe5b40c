//! The classifiers from the recipes, word for word.

pub fn is_postgres_failure(error: &sqlx::Error) -> bool {
    use sqlx::Error::*;
    // These are the classes for connections, resources, shutdowns and the server's own faults.
    let is_outage = |code: &str| ["08", "53", "57", "58", "XX"].iter().any(|it| code.starts_with(it));
    match error {
        Database(error) => error.code().is_some_and(|code| is_outage(&code)),
        error => matches!(error, Io(_) | Tls(_) | Protocol(_) | PoolTimedOut | WorkerCrashed),
    }
}

pub fn is_redis_failure(error: &redis::RedisError) -> bool {
    let outages = ["BUSY", "CLUSTERDOWN", "LOADING", "MASTERDOWN", "MISCONF", "OOM", "READONLY"];
    error.is_io_error() || error.code().is_some_and(|code| outages.contains(&code))
}
