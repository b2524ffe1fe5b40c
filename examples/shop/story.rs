//! The outage, step by step.

use crate::payments::PAYMENTS;
use crate::providers::{Health, Provider};
use crate::shop::{BAD_CARD, GOOD_CARD, Shop, summary};
use anyhow::Context;
use breaker_runtime::{Breaker, State, find};
use std::{fmt::Display, time::Duration};

/// What happened, the breaker's state and failures in a row afterwards, and how many requests
/// reached the provider.
pub type Line = (String, State, u64, u64);

/// Prints the timeline, and returns it by chapter. `pass` lets time go by.
pub async fn tell(pass: impl AsyncFn(Duration)) -> anyhow::Result<Vec<Vec<Line>>> {
    let shop = Shop::open().await?;
    let mut story = Story { shop: &shop, chapters: Vec::new() };
    println!("{:<55} {:<11} {:<9} provider", "", "state", "in a row");

    story.chapter("Only failures in a row count");
    for health in [Health::Down, Health::Down, Health::Up, Health::Down] {
        story.checkout(health, GOOD_CARD).await;
    }

    story.chapter("A declined card is no failure: the provider answered");
    for _ in 0..3 {
        story.checkout(Health::Up, BAD_CARD).await;
    }

    story.chapter("Three in a row open the breaker, and the provider is spared");
    for _ in 0..5 {
        story.checkout(Health::Down, GOOD_CARD).await;
    }

    story.chapter("After the wait one probe decides, and traffic returns gradually");
    for health in [Health::Down, Health::Up] {
        let wait = PAYMENTS.snapshot().retry_after.unwrap_or_default();
        story
            .payment("the wait", async {
                pass(wait).await;
                "over"
            })
            .await;
        story.crowd(health).await;
    }
    for _ in 0..2 {
        pass(Duration::from_millis(500)).await;
        story.crowd(Health::Up).await;
    }

    story.chapter("Recommendations go down, and the shop carries on");
    story.browse(Health::Up, 1).await?;
    for user in [1, 2, 2, 2] {
        story.browse(Health::Down, user).await?;
    }
    story.checkout(Health::Up, GOOD_CARD).await;

    story.chapter("A payment's reply is lost, and unknown stays unknown");
    story.lose_a_reply().await;
    Ok(story.chapters)
}

struct Story<'a> {
    shop: &'a Shop,
    chapters: Vec<Vec<Line>>,
}

impl Story<'_> {
    fn chapter(&mut self, title: &str) {
        self.chapters.push(Vec::new());
        println!("\n{}. {title}", self.chapters.len());
    }

    async fn checkout(&mut self, health: Health, card: &'static str) {
        let shop = self.shop;
        shop.payment_provider.set(health);
        self.payment("checkout", async { shop.checkout(card).await.status }).await;
    }

    async fn crowd(&mut self, health: Health) {
        self.shop.payment_provider.set(health);
        let shop = self.shop;
        self.payment("ten checkouts at once", async { summary(&shop.crowd().await) }).await;
    }

    async fn lose_a_reply(&mut self) {
        let shop = self.shop;
        shop.payment_provider.set(Health::LosingReplies);
        let before = shop.payment_provider.requests();
        let mut order = shop.checkout(GOOD_CARD).await;
        self.note(
            format!("checkout, timed out: {}", order.status),
            PAYMENTS,
            &shop.payment_provider,
            before,
        );
        for health in [Health::Down, Health::Up] {
            shop.payment_provider.set(health);
            self.payment("status query", async {
                shop.reconcile(&mut order).await;
                order.status
            })
            .await;
        }
    }

    async fn browse(&mut self, health: Health, user: u32) -> anyhow::Result<()> {
        let breaker = find("recommendations").context("the attribute declares it")?;
        let service = &self.shop.recommendation_service;
        service.set(health);
        let before = service.requests();
        let shelf = self.shop.recommendations.for_user(user).await?;
        self.note(format!("user {user} sees: {shelf}"), &breaker, service, before);
        Ok(())
    }

    async fn payment(&mut self, what: &str, action: impl Future<Output: Display>) {
        let provider = &self.shop.payment_provider;
        let before = provider.requests();
        self.note(format!("{what}: {}", action.await), PAYMENTS, provider, before);
    }

    fn note(&mut self, text: String, breaker: &Breaker, provider: &Provider, before: u64) {
        let (snapshot, total) = (breaker.snapshot(), provider.requests());
        let (state, run, reached) = (snapshot.state, snapshot.consecutive_failures, total - before);
        let provider =
            if reached == 0 { "not reached".into() } else { format!("reached x{reached}") };
        println!("   {text:<52} {state:<11} {run:<9} {provider:<12} {total:>2} in all");
        self.chapters.last_mut().expect("a chapter has begun").push((text, state, run, reached));
    }
}
