//! The names of the keys and of the channel in Redis, and the messages on that channel.

/// It is part of every key, and the first word of every message.
const VERSION: &str = "v1";

/// What every key starts with. In a cluster, a hash tag keeps them all on one node.
pub(super) fn key_prefix(namespace: &str, is_cluster: bool) -> String {
    match is_cluster {
        true => format!("breaker:{VERSION}:{{{namespace}}}:"),
        false => format!("breaker:{VERSION}:{namespace}:"),
    }
}

pub(super) fn channel(namespace: &str) -> String {
    format!("breaker:{namespace}")
}

/// The name of the breaker that a message is about. The change itself is fetched by an exchange.
pub(super) fn subject(message: &[u8]) -> Option<&str> {
    str::from_utf8(message).ok()?.strip_prefix(VERSION)?.strip_prefix(' ')
}
