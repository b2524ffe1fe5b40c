//! nginx in front of a server that the test can stall or stop.

use axum::{Router, middleware};
use std::{process::Stdio, time::Duration};
use tokio::net::{TcpListener, TcpStream};
use tokio::process::{Child, Command};
use tokio::{sync::watch, task::JoinHandle};

pub struct Proxied {
    /// The proxy gives the server's `/breakers` under this URL.
    pub url: String,
    pub is_stalled: watch::Sender<bool>,
    pub server: JoinHandle<std::io::Result<()>>,
    _nginx: (Child, tempfile::TempDir),
}

pub async fn behind_nginx(admin: Router) -> Proxied {
    let (is_stalled, stall) = watch::channel(false);
    let app = Router::new().nest_service("/breakers", admin).layer(middleware::map_request(
        move |request: axum::extract::Request| {
            let mut stall = stall.clone();
            async move {
                _ = stall.wait_for(|is_stalled| !is_stalled).await;
                request
            }
        },
    ));
    let bind = async || TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (listener, front) = (bind().await, bind().await.local_addr().unwrap());
    let back = listener.local_addr().unwrap();
    let server = tokio::spawn(axum::serve(listener, app).into_future());

    let folder = tempfile::tempdir().unwrap();
    let temporary: String = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|it| format!("{it}_temp_path {it};"))
        .concat();
    let config = format!(
        "daemon off; master_process off; pid pid; events {{}}
         http {{ access_log off; {temporary}
           server {{ listen {front}; location /ops/ {{ proxy_pass http://{back}/breakers/; }} }} }}"
    );
    std::fs::write(folder.path().join("nginx.conf"), config).unwrap();
    let mut nginx = Command::new("nginx");
    nginx.arg("-p").arg(folder.path()).args(["-c", "nginx.conf", "-e", "stderr"]);
    let nginx = nginx.stderr(Stdio::null()).kill_on_drop(true).spawn();
    let mut nginx = nginx.expect("nginx should be installed");
    while TcpStream::connect(front).await.is_err() {
        assert_eq!(nginx.try_wait().unwrap(), None, "nginx should start");
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Proxied { url: format!("http://{front}/ops/"), is_stalled, server, _nginx: (nginx, folder) }
}
