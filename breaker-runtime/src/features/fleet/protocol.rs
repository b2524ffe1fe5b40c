//! The script, and what is sent to it and comes back. Redis counts the votes on its own clock, and only spans of
//! time cross the wire.

use super::names::{channel, key_prefix};
use super::orders::{Command, StoredOrder};
use super::remote::{FleetOutage, OutageView, Status, Turn};
use super::server::Link;
use crate::config::{MILLI, Nanos};
use crate::machine::Position;
use once_cell::sync::Lazy;
use redis::{ErrorKind, FromRedisValue, RedisResult, Script, ServerErrorKind, Value};

const SCRIPT: &str = concat!(
    include_str!("script/common.lua"),
    include_str!("script/rights.lua"),
    include_str!("script/orders.lua"),
    include_str!("script/outage.lua"),
    include_str!("script/exchange.lua"),
);

const COMMANDS: [(Option<Position>, &str); 3] = [
    (Some(Position::Open), "force_open"),
    (Some(Position::Closed), "force_closed"),
    (None, "reset"),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Quorum {
    /// In basis points.
    pub(super) share: u64,
    pub(super) at_least: u32,
}

/// Who makes an exchange.
pub(super) struct Sender {
    pub(super) namespace: String,
    pub(super) instance: String,
    pub(super) quorum: Quorum,
    /// The number of the last change that it knows of.
    pub(super) last_change: u64,
}

/// What an instance says of one breaker.
pub(super) struct Report {
    pub(super) name: String,
    pub(super) status: Status,
    /// The version of the last order that it has seen, or 0.
    pub(super) order_version: u64,
    /// That order, to put back should Redis have lost it, or else a new one.
    pub(super) command: Option<Command>,
    pub(super) is_new_order: bool,
}

pub(super) struct Answer {
    /// When Redis began its record of the fleet. It changes if Redis loses its data.
    pub(super) born: u64,
    pub(super) last_change: u64,
    /// The breakers that have news, shared by this instance or not.
    pub(super) changed: Vec<String>,
    /// One for each report. An error concerns only that breaker's keys.
    pub(super) views: Vec<Result<View, String>>,
}

/// The fleet's view of one breaker.
pub(super) struct View {
    pub(super) order: Option<StoredOrder>,
    pub(super) outage: OutageView,
}

/// One round trip, however many reports there are, and a second if Redis does not have the script.
pub(super) async fn exchange(
    link: &mut Link,
    sender: &Sender,
    reports: &[Report],
    checks_rights: bool,
) -> RedisResult<Answer> {
    static HASH: Lazy<String> = Lazy::new(|| Script::new(SCRIPT).get_hash().into());
    let prefix = key_prefix(&sender.namespace, link.needs_one_slot());
    let call = |command, script: &str| {
        const OF_THE_FLEET: [&str; 4] = ["fleet", "instances", "changes", "scratch"];
        const OF_A_BREAKER: [&str; 6] = ["order", "timed", "members", "record", "voters", "queue"];
        let mut call = redis::cmd(command);
        call.arg(script).arg(OF_THE_FLEET.len() + OF_A_BREAKER.len() * reports.len());
        call.arg(&OF_THE_FLEET.map(|part| format!("{prefix}{part}")));
        for Report { name, .. } in reports {
            // The name comes last, since it alone may hold a colon.
            call.arg(&OF_A_BREAKER.map(|part| format!("{prefix}{part}:{name}")));
        }
        let Sender { namespace, instance, quorum, last_change } = sender;
        call.arg((
            channel(namespace),
            instance,
            quorum.share,
            quorum.at_least,
            last_change,
            checks_rights,
        ));
        for report in reports {
            call.arg(&report.name).arg(fields(report));
        }
        call
    };
    // `SCRIPT LOAD` would go to every node of a cluster, and fail while any of them is down.
    let (born, last_change, changed, views): (_, _, _, Vec<Value>) =
        match link.query(&call("EVALSHA", &HASH)).await {
            Err(error) if error.kind() == ErrorKind::Server(ServerErrorKind::NoScript) => {
                link.query(&call("EVAL", SCRIPT)).await?
            }
            answer => answer?,
        };
    Ok(Answer { born, last_change, changed, views: views.into_iter().map(view).collect() })
}

/// A span that is missing is -1.
fn fields(report: &Report) -> String {
    let millis = |span: Option<Nanos>| span.map_or(-1, |it| it.div_ceil(MILLI).cast_signed());
    let (status, Status { now, vote, .. }) = (&report.status, report.status);
    let numbers = [
        ("is_new_order", report.is_new_order.into()),
        ("order_version", report.order_version.cast_signed()),
        ("lasts", millis(report.command.and_then(|it| it.lasts))),
        ("is_member", status.is_member.into()),
        ("is_busy", status.is_busy.into()),
        ("is_new_vote", status.is_new_vote.into()),
        ("attempt_age", millis(vote.map(|attempt| now.since(attempt.started)))),
        ("cycle", millis(vote.map(|attempt| attempt.cycle))),
        ("failed_probes", status.failed_probes.into()),
        ("success_age", millis(status.succeeded_after.map(|moment| now.since(moment)))),
        ("had_good_probe", status.had_good_probe.into()),
    ];
    let numbers = numbers.map(|(name, number)| format!(" {name}={number}"));
    format!("command={}{}", report.command.map_or("", word), numbers.concat())
}

type Reply = (u64, String, i64, u64, Option<(u64, bool, u64, u64, u32, Option<(u64, u64, u64)>)>);

fn view(value: Value) -> Result<View, String> {
    if let Value::BulkString(error) = value {
        return Err(String::from_utf8_lossy(&error).into());
    }
    let (version, command, left, recovered, outage) =
        Reply::from_redis_value(value).map_err(|error| error.to_string())?;
    let nanos = |millis: u64| millis.saturating_mul(MILLI);
    let order = match COMMANDS.iter().find(|(_, word)| *word == command) {
        Some(&(force, _)) => {
            let command = Command { force, lasts: left.try_into().ok().map(nanos) };
            Some(StoredOrder { version, command })
        }
        None if version == 0 => None,
        None => return Err("an unknown order is stored".into()),
    };
    let current = outage.map(|(id, is_down, votes, instances, failed_probes, turn)| {
        let turn =
            turn.map(|(age, cycle, place)| Turn { age: nanos(age), cycle: nanos(cycle), place });
        FleetOutage { id, is_down, votes, instances, failed_probes, turn }
    });
    Ok(View { order, outage: OutageView { current, recovered } })
}

fn word(command: Command) -> &'static str {
    COMMANDS.iter().find(|(it, _)| *it == command.force).expect("every command has a word").1
}
