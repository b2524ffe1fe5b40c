//! The admin page while three thousand keys keep opening and closing.

use crate::admin_page::{SEARCH, serve_page};
use crate::browser::{Browser, Pointer, browse};
use crate::{admin::HOSTS, common::*};
use breaker_runtime::{Outcome, State, testing::Sandbox};
use fantoccini::key::Key;
use serde_json::Value;
use std::time::Duration;

/// The keys that refuse the most calls are different ones each moment.
async fn churn() {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..3000).for_each(|n| _ = HOSTS.get(&n));
    loop {
        for _ in 0..150 {
            let key = HOSTS.get(&rng.u32(..3000));
            match key.state() {
                State::Closed => {
                    (0..rng.u32(10..50)).for_each(|_| _ = attempt(&key, Outcome::Failure))
                }
                _ => key.reset(),
            }
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

async fn while_busy(view: &str, test: impl AsyncFnOnce(&Browser)) {
    let _sandbox = Sandbox::new();
    let url = format!("{}?{view}#token=s3cret", serve_page().await);
    let churning = tokio::spawn(churn());
    browse(&url, test).await;
    churning.abort();
}

/// Records what each press would have opened, and keeps the page on the list.
const RECORD_PRESSES: &str = "window.opened = [];
    document.querySelector('#listing').addEventListener('click', (event) => {
        opened.push(event.defaultPrevented ? null : event.target.closest('.row').querySelector('.name').textContent);
        event.preventDefault();
    })";

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_press_never_lands_on_another_breaker() {
    while_busy("name=hosts", async |browser| {
        browser.sees("#rows .row:nth-child(10)", "hosts[").await;
        browser.screenshots("keys").await;
        browser.run(RECORD_PRESSES).await;
        let (mut names, mut landed) = (std::collections::BTreeSet::new(), 0);
        for (press, pointer) in [Pointer::Mouse, Pointer::Finger].repeat(20).into_iter().enumerate() {
            let aim = format!(
                "const row = document.querySelector('#rows').children[{}], box = row.getBoundingClientRect();
                 return [row.querySelector('.name').textContent, box.x + 200, box.y + 30, performance.now()]",
                press % 3
            );
            let aimed = browser.run(&aim).await;
            tokio::time::sleep(Duration::from_millis(300)).await;
            browser.press(pointer, [1, 2].map(|i| aimed[i].as_f64().unwrap())).await;
            let result = browser.run("return [opened.pop() ?? null, performance.now()]").await;
            // On a stalled machine the press may come later than any person's would.
            let is_prompt = result[1].as_f64().unwrap() - aimed[3].as_f64().unwrap() < 1500.;
            assert!(!is_prompt || [&aimed[0], &Value::Null].contains(&&result[0]), "{aimed} {result}");
            landed += u32::from(result[0] == aimed[0]);
            names.insert(aimed[0].to_string());
        }
        assert!(landed >= 10 && names.len() > 3, "{landed} presses landed, on {names:?}");
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn a_new_outage_shows_under_a_resting_pointer_and_moves_no_row() {
    const LAYOUT: &str = "return [...document.querySelectorAll('#rows .row')]
        .map((row) => [row.querySelector('.name').textContent, row.getBoundingClientRect().y])";
    while_busy("", async |browser| {
        browser.sees("#worst .row", "keys in trouble").await;
        let before = browser.run(LAYOUT).await;
        browser.run(RECORD_PRESSES).await;
        for pointer in [Pointer::Finger, Pointer::Mouse] {
            browser.press(pointer, [700., before[0][1].as_f64().unwrap() + 30.]).await;
        }
        fail(SEARCH, 4);
        browser.sees("#worst", "100% of 4 calls failed").await;
        assert_eq!(browser.run(LAYOUT).await, before);
        // The keys have had thousands of transitions since.
        tokio::time::sleep(2 * SECOND).await;
        browser.sees("#history li", "search").await;
    })
    .await;
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn focus_and_selected_text_stay_and_the_keyboard_can_force_a_key() {
    const HELD: &str =
        "return [document.activeElement.querySelector('.name').textContent, `${getSelection()}`]";
    while_busy("name=hosts", async |browser| {
        browser.sees("#rows .row:nth-child(10)", "hosts[").await;
        browser.run("document.querySelector('#filter').focus()").await;
        browser.type_keys(&[Key::Tab]).await;
        browser
            .run(
                "getSelection().selectAllChildren(document.querySelector('#rows .row:last-child .why'))",
            )
            .await;
        let held = browser.run(HELD).await;
        // The other rows are replaced after five seconds.
        tokio::time::sleep(8 * SECOND).await;
        assert_eq!(browser.run(HELD).await, held);

        let name = held[0].as_str().unwrap();
        browser.type_keys(&[Key::Enter]).await;
        browser.sees("#name:focus", name).await;
        browser.type_keys(&[Key::Tab, Key::Enter]).await;
        browser.sees("#question", name).await;
        browser.type_keys(&[Key::Tab, Key::Enter]).await;
        browser.sees("#result", &format!("Forced open “{name}” at")).await;
    })
    .await;
}
