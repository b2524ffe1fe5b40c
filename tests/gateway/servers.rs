//! Real servers on loopback.

use std::os::unix::fs::MetadataExt;
use std::process::Stdio;
use tempfile::TempDir;
use tokio::process::{Child, Command};

pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub async fn serve(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

pub fn redis(port: u16) -> Child {
    let mut server = Command::new("redis-server");
    server.args(["--bind", "127.0.0.1", "--save", "", "--port", &port.to_string()]);
    server
        .stdout(Stdio::null())
        .kill_on_drop(true)
        .spawn()
        .expect("redis-server should be installed")
}

pub struct Postgres {
    pub port: u16,
    folder: TempDir,
}

impl Postgres {
    pub fn start() -> Self {
        let postgres = Self { port: free_port(), folder: tempfile::tempdir().unwrap() };
        if postgres.is_root() {
            let chown = std::process::Command::new("chown")
                .arg("postgres")
                .arg(postgres.folder.path())
                .status();
            assert!(chown.unwrap().success());
        }
        assert!(
            postgres.control("initdb -o '--auth=trust --username=test --no-sync'"),
            "PostgreSQL should be installed"
        );
        postgres.restart();
        postgres
    }

    pub fn restart(&self) {
        assert!(
            self.control(&format!("start -l data/log -o '-h 127.0.0.1 -k \"\" -p {}'", self.port))
        );
    }

    pub fn stop(&self) -> bool {
        self.control("stop -m fast")
    }

    fn is_root(&self) -> bool {
        std::fs::metadata("/proc/self").is_ok_and(|it| it.uid() == 0)
    }

    /// PostgreSQL will not run as root, and Debian keeps its programs off the `PATH`.
    fn control(&self, arguments: &str) -> bool {
        let user = if self.is_root() { "runuser -u postgres --" } else { "" };
        let script = format!(
            "{user} $(ls /usr/lib/postgresql/*/bin/pg_ctl | tail -1) -s -D data {arguments}"
        );
        let mut shell = std::process::Command::new("sh");
        shell
            .args(["-c", &script])
            .current_dir(&self.folder)
            .stdout(Stdio::null())
            .status()
            .unwrap()
            .success()
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}
