//! The keys, scripts and messages. Everything that the fleet decides, Redis decides in one script,
//! on its own clock; only spans of time cross the wire.

use super::remote::{Command, LocalStatus};
use crate::config::{MILLI, Nanos};
use once_cell::sync::Lazy;
use redis::{Connection, ErrorKind, RedisResult, Script, ScriptInvocation};

/// It is part of every key, and the first word of every message.
const VERSION: &str = "v1";

const COMMANDS: [(Command, &str); 3] = [
    (Command::ForceOpen, "force_open"),
    (Command::ForceClosed, "force_closed"),
    (Command::Reset, "reset"),
];

#[derive(Clone, Copy, Debug)]
pub(super) struct Quorum {
    /// In basis points.
    pub(super) share: u64,
    pub(super) at_least: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Order {
    pub(super) version: u64,
    pub(super) command: Command,
}

/// What an instance says of one breaker.
pub(super) struct Report<'a> {
    pub(super) instance: &'a str,
    pub(super) quorum: Quorum,
    pub(super) status: &'a LocalStatus,
    /// The last round that it knows of. A round lasts until an outage ends or an order is given.
    pub(super) round: Option<u64>,
    /// An order to put back, should Redis have lost it.
    pub(super) order: Option<Order>,
    pub(super) wants_lease: bool,
    pub(super) is_busy: bool,
    /// These two cover the time since its last report.
    pub(super) had_good_probe: bool,
    pub(super) had_bad_probe: bool,
}

/// The fleet's view of that breaker, which Redis sends in reply.
pub(super) struct View {
    /// When Redis began this record. It changes if Redis loses its data.
    pub(super) created_at: u64,
    pub(super) round: u64,
    /// Whether the round before this one ended with good probes.
    pub(super) recovered: bool,
    pub(super) order: Option<Order>,
    pub(super) outage: Option<OutageView>,
}

pub(super) struct OutageView {
    pub(super) votes: u64,
    pub(super) instances: u64,
    pub(super) wait: Nanos,
    pub(super) failed_probes: u32,
    /// For how much longer this instance's lease lets a probe start.
    pub(super) lease: Nanos,
    /// How soon it may claim a lease, or 0 if it is not waiting for one.
    pub(super) ask_again: Nanos,
}

pub(super) fn channel(namespace: &str) -> String {
    format!("breaker:{namespace}")
}

/// The name of the breaker that a message is about. The change itself is fetched by an exchange.
pub(super) fn subject(message: &[u8]) -> Option<&str> {
    str::from_utf8(message).ok()?.strip_prefix(VERSION)?.strip_prefix(' ')
}

pub(super) fn order(
    redis: &mut Connection,
    namespace: &str,
    name: &str,
    command: Command,
) -> RedisResult<()> {
    static SCRIPT: Lazy<Script> =
        Lazy::new(|| Script::new(concat!(include_str!("common.lua"), include_str!("order.lua"))));
    invocation(&SCRIPT, namespace, name).arg(word(command)).invoke(redis)
}

pub(super) fn exchange(
    redis: &mut Connection,
    namespace: &str,
    name: &str,
    report: &Report<'_>,
) -> RedisResult<View> {
    static SCRIPT: Lazy<Script> = Lazy::new(|| {
        Script::new(concat!(include_str!("common.lua"), include_str!("exchange.lua")))
    });
    let Report { status, quorum, order, .. } = report;
    let numbers = [
        ("quorum_share", quorum.share),
        ("quorum_at_least", quorum.at_least.into()),
        ("probes", status.rules.probes),
        ("successes", status.rules.successes.or(1)),
        ("wait", status.wait.div_ceil(MILLI)),
        ("round", report.round.unwrap_or(0)),
        ("order_version", order.map_or(0, |order| order.version)),
    ];
    let flags = [
        ("member", !status.rules.shadow),
        ("votes", status.votes),
        ("probing", status.is_probing),
        ("wants", report.wants_lease),
        ("busy", report.is_busy),
        ("good", report.had_good_probe),
        ("bad", report.had_bad_probe),
    ];
    // A flag that is left out is off.
    let raised: Vec<_> =
        flags.iter().filter(|(_, is_on)| *is_on).map(|(flag, _)| (*flag, 1)).collect();
    let mut call = invocation(&SCRIPT, namespace, name);
    call.arg(("id", report.instance)).arg(&numbers[..]).arg(raised);
    call.arg(order.map(|order| ("order_command", word(order.command))));
    view(call.invoke(redis)?)
}

type Reply = (u64, u64, bool, u64, String, Option<(u64, u64, u64, u32, u64, u64)>);

fn view((created_at, round, recovered, version, command, outage): Reply) -> RedisResult<View> {
    let order = match COMMANDS.iter().find(|(_, word)| *word == command) {
        Some(&(command, _)) => Some(Order { version, command }),
        None if version == 0 => None,
        None => return Err((ErrorKind::UnexpectedReturnType, "an unknown order is stored").into()),
    };
    let nanos = |millis: u64| millis.saturating_mul(MILLI);
    let outage = outage.map(|(votes, instances, wait, failed_probes, lease, ask_again)| {
        let [wait, lease, ask_again] = [wait, lease, ask_again].map(nanos);
        OutageView { votes, instances, wait, failed_probes, lease, ask_again }
    });
    Ok(View { created_at, round, recovered, order, outage })
}

fn invocation<'a>(script: &'a Script, namespace: &str, name: &str) -> ScriptInvocation<'a> {
    let mut call = script.prepare_invoke();
    for part in ["order", "state", "instances", "votes", "failers"] {
        // The name comes last, since it alone may hold a colon.
        call.key(format!("breaker:{VERSION}:{namespace}:{part}:{name}"));
    }
    call.arg(channel(namespace)).arg(format!("{VERSION} {name}"));
    call
}

fn word(command: Command) -> &'static str {
    COMMANDS.iter().find(|(it, _)| *it == command).expect("every command has a word").1
}
