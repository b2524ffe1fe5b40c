//! Headless Chromium, through the `chromedriver` on the `PATH`.

use fantoccini::actions::{
    InputSource, KeyAction, KeyActions, MouseActions, PointerAction, TouchActions,
};
use fantoccini::{Client, ClientBuilder, Locator, key::Key};
use hyper_util::client::legacy::connect::HttpConnector;
use serde_json::{Value, json};
use std::process::Stdio;
use std::time::{Duration, Instant};
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Command;

pub struct Browser(pub Client);

#[derive(Clone, Copy)]
pub enum Pointer {
    Mouse,
    Finger,
}

/// Runs `test` on the page at `url`, and closes the browser even if the test fails.
pub async fn browse(url: &str, test: impl AsyncFnOnce(&Browser)) {
    // Several browsers at once would starve each other on a small machine.
    static TURN: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(2);
    let _turn = TURN.acquire().await;
    let mut driver = Command::new("chromedriver");
    let driver = driver.arg("--port=0").stdout(Stdio::piped()).kill_on_drop(true);
    let mut driver = driver.spawn().expect("chromedriver should be installed");
    let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines();
    let port = loop {
        let line = lines.next_line().await.unwrap().expect("chromedriver should start");
        if let Some((_, port)) = line.split_once("started successfully on port ") {
            break port.trim_end_matches('.').to_owned();
        }
    };

    let mut flags: Vec<_> = "--headless --disable-gpu --disable-quic --no-first-run --no-proxy-server \
        --disable-background-networking --disable-component-update --disable-sync --window-size=1440,840"
        .split_whitespace()
        .collect();
    // Chromium will not run its sandbox as root.
    if Command::new("id").arg("-u").output().await.is_ok_and(|id| id.stdout == b"0\n") {
        flags.push("--no-sandbox");
    }
    let options = [("goog:chromeOptions".to_owned(), json!({ "args": flags }))];
    let mut builder = ClientBuilder::new(HttpConnector::new());
    let client = builder.capabilities(options.into_iter().collect());
    let browser = Browser(client.connect(&format!("http://127.0.0.1:{port}")).await.unwrap());

    let test = std::panic::AssertUnwindSafe(async {
        browser.0.goto(url).await.unwrap();
        test(&browser).await;
    });
    let result = futures_util::FutureExt::catch_unwind(test).await;
    browser.0.close().await.unwrap();
    result.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
}

impl Browser {
    /// Waits until the first match of `selector` shows `text`.
    pub async fn sees(&self, selector: &str, text: &str) {
        const SHOWN: &str = "const it = document.querySelector(arguments[0]);
            return it?.checkVisibility() ? it.textContent : null";
        let deadline = Instant::now() + Duration::from_secs(30);
        loop {
            let shown = self.0.execute(SHOWN, vec![selector.into()]).await.unwrap();
            if shown.as_str().is_some_and(|shown| shown.contains(text)) {
                return;
            }
            assert!(Instant::now() < deadline, "`{selector}` shows {shown}, not {text:?}");
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    pub async fn click(&self, selector: &str) {
        self.0.find(Locator::Css(selector)).await.unwrap().click().await.unwrap();
    }

    pub async fn type_in(&self, selector: &str, text: &str) {
        let field = self.0.find(Locator::Css(selector)).await.unwrap();
        field.clear().await.unwrap();
        field.send_keys(text).await.unwrap();
    }

    pub async fn run(&self, script: &str) -> Value {
        self.0.execute(script, Vec::new()).await.unwrap()
    }

    /// Presses whatever is at this point of the window, and leaves the pointer there.
    pub async fn press(&self, pointer: Pointer, [x, y]: [f64; 2]) {
        let steps = [
            PointerAction::MoveTo { duration: None, x: x.round(), y: y.round() },
            PointerAction::Down { button: 0 },
            PointerAction::Up { button: 0 },
        ]
        .into_iter();
        let (mouse, finger) =
            (MouseActions::new("mouse".into()), TouchActions::new("finger".into()));
        match pointer {
            Pointer::Mouse => self.0.perform_actions(steps.fold(mouse, InputSource::then)).await,
            Pointer::Finger => self.0.perform_actions(steps.fold(finger, InputSource::then)).await,
        }
        .unwrap();
    }

    pub async fn type_keys(&self, keys: &[Key]) {
        let strokes = keys.iter().map(|&key| char::from(key));
        let steps = strokes.flat_map(|value| [KeyAction::Down { value }, KeyAction::Up { value }]);
        let keyboard = steps.fold(KeyActions::new("keyboard".into()), InputSource::then);
        self.0.perform_actions(keyboard).await.unwrap();
    }

    /// Saves `target/tmp/screenshots/<name>-<width>.png` for a phone and a desktop, to look at.
    /// At neither width may anything stick out sideways, or a button be too small for a thumb.
    pub async fn screenshots(&self, name: &str) {
        const FOLDER: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/screenshots");
        const MISFITS: &str = "return [...document.querySelectorAll('html, #log, button, .row')]
            .filter((it) => it.checkVisibility() && (it.scrollWidth > it.clientWidth || it.offsetHeight < 44))
            .map((it) => it.outerHTML.slice(0, 80))";
        std::fs::create_dir_all(FOLDER).unwrap();
        for width in [390, 1440] {
            self.0.set_window_size(width, 980).await.unwrap();
            let image = self.0.screenshot().await.unwrap();
            std::fs::write(format!("{FOLDER}/{name}-{width}.png"), image).unwrap();
            assert_eq!(self.run(MISFITS).await, json!([]), "at a width of {width}");
        }
    }
}
