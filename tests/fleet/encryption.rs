//! TLS, from a crate outside the workspace, since a rustls provider compiles C.

use crate::support::*;
use std::process::{Command, Output};
use tempfile::TempDir;

const TARGET: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/tls");

fn cargo(arguments: &[&str]) -> Output {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir("tls").env("CARGO_TARGET_DIR", TARGET).args(arguments).output().unwrap()
}

/// A self-signed certificate for loopback, with its key.
struct Certificate(TempDir);

impl Certificate {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 \
                       -addext basicConstraints=critical,CA:FALSE -keyout key -out certificate";
        let made = Command::new("openssl").current_dir(&folder).args(request.split(' ')).output();
        assert!(made.unwrap().status.success());
        Self(folder)
    }

    /// Starts a server that shows this certificate, and gives the port on which it speaks TLS.
    fn serve(&self, options: &[&str], config: &str) -> (Redis, u16) {
        let (folder, mut tls_port) = (self.0.path().display(), 0);
        let server = Redis::start_as(options, |port| {
            tls_port = port;
            format!(
                "tls-port {port}\ntls-auth-clients no\ntls-key-file {folder}/key
                 tls-cert-file {folder}/certificate\ntls-ca-cert-file {folder}/certificate\n{config}"
            )
        });
        (server, tls_port)
    }

    /// Starts an instance that trusts only this certificate.
    fn instance(&self, arguments: &[String]) -> Instance {
        Instance::of(
            program().args(arguments).env("SSL_CERT_FILE", self.0.path().join("certificate")),
        )
    }
}

fn program() -> Command {
    Command::new(format!("{TARGET}/debug/tls-instance"))
}

fn url(port: u16) -> String {
    format!("rediss://:{PASSWORD}@127.0.0.1:{port}")
}

// This is one test, since its two builds write the same program.
#[test]
#[ignore = "needs redis-server 7, openssl and a C compiler"]
fn tls_works_with_each_kind_of_redis_and_checks_the_certificate() {
    let (certificate, stranger) = (Certificate::new(), Certificate::new());
    let (_single, port) = certificate.serve(&[], "");

    let features = "--features=breaker-runtime/redis";
    let without = cargo(&["run", "--no-default-features", features, "--", &url(port)]);
    assert!(String::from_utf8_lossy(&without.stderr).contains("needs the feature `redis-tls`"));

    assert!(cargo(&["build"]).status.success());
    let no_provider = program().arg(url(port)).env("NO_PROVIDER", "1").output().unwrap();
    assert!(String::from_utf8_lossy(&no_provider.stderr).contains("install_default()"));

    let node = format!("cluster-enabled yes\ntls-cluster yes\ncluster-port {}", free_ports().0);
    let (shard, shard_port) = certificate.serve(&[], &node);
    shard.say("CLUSTER ADDSLOTSRANGE 0 16383");

    let (_primary, primary_port) = certificate.serve(&[], "");
    let watch = format!(
        "tls-replication yes\nsentinel monitor Breakers 127.0.0.1 {primary_port} 1
         sentinel auth-pass Breakers {PASSWORD}"
    );
    let (_sentinel, sentinel_port) = certificate.serve(&["--sentinel"], &watch);

    for arguments in [
        vec![url(port)],
        vec![url(shard_port)],
        vec![format!("rediss://:{PASSWORD}@Breakers"), format!("sentinel={}", url(sentinel_port))],
    ] {
        let fleet = [(); 3].map(|()| certificate.instance(&arguments));
        all_say(&fleet, "status", "Ok");
        tell(&fleet[..2], "call fail");
        come_to_be(&fleet, "open");
        all_say(&[stranger.instance(&arguments)], "status", "certificate");
    }
}
