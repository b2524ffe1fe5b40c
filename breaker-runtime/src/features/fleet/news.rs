//! Listening for Redis to announce a change. Without it, news only waits for the next exchange.

use super::server::{EXCHANGE_TIMEOUT, within};
use super::{inbox::Inbox, names};
use futures_core::Stream;
use redis::{Client, RedisResult};
use std::{collections::BTreeSet, future::poll_fn, pin::Pin, sync::Arc, time::Duration};
use tokio::time::{sleep, timeout};

/// After this much silence it tests its connection.
const SILENCE: Duration = Duration::from_secs(5);
/// Each attempt without the right to the channel is a line in Redis's ACL log.
const PAUSE_IF_REFUSED: Duration = Duration::from_secs(60);

pub(super) async fn listen(
    client: Client,
    channel: String,
    names: Arc<BTreeSet<String>>,
    inbox: Arc<Inbox>,
) {
    loop {
        let result = relay(&client, &channel, &names, &inbox).await;
        let is_refused = result.is_err_and(|error| error.code() == Some("NOPERM"));
        sleep(if is_refused { PAUSE_IF_REFUSED } else { EXCHANGE_TIMEOUT }).await;
    }
}

async fn relay(
    client: &Client,
    channel: &str,
    names: &BTreeSet<String>,
    inbox: &Inbox,
) -> RedisResult<()> {
    let (mut commands, mut messages) = within(SILENCE, client.get_async_pubsub()).await?.split();
    within(SILENCE, commands.subscribe(channel)).await?;
    loop {
        let message =
            match timeout(SILENCE, poll_fn(|cx| Pin::new(&mut messages).poll_next(cx))).await {
                Ok(Some(message)) => message,
                Ok(None) => return Ok(()),
                Err(_) => {
                    within(SILENCE, commands.ping::<()>()).await?;
                    continue;
                }
            };
        match names::subject(message.get_payload_bytes()) {
            Some(name) if names.contains(name) => {
                inbox.post(|mail| _ = mail.named.insert(name.into()))
            }
            Some(_) => {}
            None => inbox.mail().has_skipped_a_message = true,
        }
    }
}
