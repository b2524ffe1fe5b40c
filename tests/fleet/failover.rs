//! Cluster and Sentinel, and what happens when the primary changes.

use crate::support::*;

const REPLICATION: &str = "repl-diskless-sync-delay 0";

fn until_replicated(replica: &Redis, key: &str) {
    eventually("the replica has the order", || replica.say("KEYS *").contains(key));
}

/// The force from before the failover still holds, and the fleet can be steered and can open.
fn assert_the_fleet_works(fleet: &[Instance]) {
    assert!(are(fleet, "forced open"));
    eventually("an order goes through", || fleet[0].ask("order_reset") == "Ok(())");
    come_to_be(fleet, "closed");
    all_say(fleet, "status", "Ok");
    tell(&fleet[..2], "traffic fail");
    come_to_be(fleet, "open");
}

fn node(_: u16) -> String {
    format!("cluster-enabled yes\ncluster-node-timeout 2000\nmasterauth {PASSWORD}\n{REPLICATION}")
}

fn assign_slots(node: &Redis, slots: std::ops::Range<u16>) {
    node.say(
        &slots
            .fold("CLUSTER ADDSLOTS".into(), |command: String, slot| command + &format!(" {slot}")),
    );
}

#[test]
#[ignore = "needs redis-server"]
fn a_cluster_of_one_shard_works() {
    let shard = Redis::start_with(node);
    assign_slots(&shard, 0..16384);
    let fleet = shard.instances(3, "");
    fleet[0].ask("order_open");
    come_to_be(&fleet, "forced open");
    assert_the_fleet_works(&fleet);
}

#[test]
#[ignore = "needs redis-server"]
fn a_cluster_works_through_the_loss_of_the_very_node_in_the_url() {
    let mut owner = Redis::start_with(node);
    let [first, second, replica] = [(); 3].map(|()| Redis::start_with(node));
    // The namespace `test` is in slot 6918.
    for (node, slots) in [(&first, 0..5000), (&owner, 5000..10_000), (&second, 10_000..16384)] {
        assign_slots(node, slots);
        node.say(&format!("CLUSTER MEET 127.0.0.1 {}", replica.port));
    }
    let owner_id: String = owner.run(&["CLUSTER", "MYID"]);
    eventually("the replica knows the owner", || replica.say("CLUSTER NODES").contains(&owner_id));
    replica.say(&format!("CLUSTER REPLICATE {owner_id}"));
    for node in [&owner, &first, &second] {
        eventually("the cluster is whole", || {
            node.say("CLUSTER INFO").contains("cluster_state:ok")
                && node.say("CLUSTER NODES").contains("slave")
        });
    }

    let mut fleet = owner.instances(2, "");
    fleet.extend(first.instances(1, ""));
    assert_eq!(fleet[2].ask("order_open"), "Ok(())");
    come_to_be(&fleet, "forced open");
    until_replicated(&replica, "breaker:v1:{test}:order:payments");
    owner.kill();
    assert_the_fleet_works(&fleet);
}

#[test]
#[ignore = "needs redis-server"]
fn sentinel_finds_the_new_primary_though_the_old_one_and_a_sentinel_are_frozen() {
    let primary = Redis::start_with(|_| REPLICATION.into());
    let port = primary.port;
    let replica =
        Redis::start_with(|_| format!("replicaof 127.0.0.1 {port}\nmasterauth {PASSWORD}"));
    eventually("the replica is in step", || {
        replica.say("INFO replication").contains("master_link_status:up")
    });
    let sentinels = [(); 3].map(|()| {
        Redis::start_as(&["--sentinel"], |_| {
            format!(
                "sentinel monitor Breakers 127.0.0.1 {port} 2\nsentinel auth-pass Breakers {PASSWORD}
                 sentinel down-after-milliseconds Breakers 1500\nsentinel failover-timeout Breakers 3000"
            )
        })
    });
    for sentinel in &sentinels {
        let count = |what| sentinel.run::<Vec<redis::Value>>(&["SENTINEL", what, "Breakers"]).len();
        eventually("it knows the others", || count("SENTINELS") == 2 && count("REPLICAS") == 1);
    }

    let options = sentinels.each_ref().map(|it| format!("sentinel={}", it.url())).join(" ");
    let fleet =
        [(); 3].map(|()| Instance::start(&format!("redis://:{PASSWORD}@Breakers"), &options));
    all_say(&fleet, "status", "Ok");
    fleet[0].ask("order_open");
    come_to_be(&fleet, "forced open");
    until_replicated(&replica, "order:payments");
    [&primary, &sentinels[0]].iter().for_each(|it| it.signal("STOP"));
    assert_the_fleet_works(&fleet);
}

#[test]
#[ignore = "needs redis-server"]
fn a_demoted_primary_is_left_for_whatever_its_address_leads_to_next() {
    let demoted = Redis::start();
    let promoted = Redis::start();
    let fleet = demoted.instances(1, "");
    demoted.say("CONFIG RESETSTAT");
    demoted.say(&format!("REPLICAOF 127.0.0.1 {}", promoted.port));
    all_say(&fleet, "status", "read only");
    // Each new connection begins with an `EVAL`.
    eventually("it connects anew", || demoted.calls_of("eval") >= 2);
    demoted.say("REPLICAOF NO ONE");
    all_say(&fleet, "status", "Ok");
}
