//! Checkout: what each answer from the payment client means for an order.

use crate::payments::{PayError, Payments};
use crate::providers::Provider;
use crate::recommendations::Recommendations;
use futures_util::future::join_all;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering};

pub const GOOD_CARD: &str = "in credit";
pub const BAD_CARD: &str = "overdrawn";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Paid,
    Declined,
    /// Certainly not charged: the provider failed.
    Failed,
    /// Certainly not charged: the provider was never asked.
    Refused,
    /// Perhaps charged. It must be neither shipped nor charged again until that is known.
    Unresolved,
}

pub struct Order {
    id: u32,
    pub status: Status,
}

pub struct Shop {
    payments: Payments,
    pub recommendations: Recommendations,
    pub payment_provider: Provider,
    pub recommendation_service: Provider,
    last_order: AtomicU32,
}

impl Shop {
    /// Starts both providers, and a shop that uses them.
    pub async fn open() -> anyhow::Result<Self> {
        let http = reqwest::Client::builder().no_proxy().build()?;
        let payment_provider = Provider::payments().await?;
        let recommendation_service = Provider::recommendations().await?;
        Ok(Self {
            payments: Payments { http: http.clone(), url: payment_provider.url.clone() },
            recommendations: Recommendations::new(http, recommendation_service.url.clone()),
            payment_provider,
            recommendation_service,
            last_order: AtomicU32::new(0),
        })
    }

    pub async fn checkout(&self, card: &'static str) -> Order {
        let id = self.last_order.fetch_add(1, Ordering::Relaxed) + 1;
        let status = match self.payments.authorize(id, card).await {
            Ok(()) => Status::Paid,
            Err(PayError::Declined) => Status::Declined,
            Err(PayError::Unavailable) => Status::Failed,
            Err(PayError::Refused) => Status::Refused,
            Err(PayError::Unknown) => Status::Unresolved,
        };
        Order { id, status }
    }

    /// Asks the provider about an unresolved order. "Not paid" settles nothing: the lost request
    /// may yet arrive.
    pub async fn reconcile(&self, order: &mut Order) {
        if order.status == Status::Unresolved && self.payments.is_paid(order.id).await == Ok(true) {
            order.status = Status::Paid;
        }
    }

    /// Ten checkouts at once.
    pub async fn crowd(&self) -> Vec<Order> {
        join_all((0..10).map(|_| self.checkout(GOOD_CARD))).await
    }
}

/// Sums up orders, as in "1 failed, 9 refused".
pub fn summary(orders: &[Order]) -> String {
    let mut counts = BTreeMap::<_, u32>::new();
    orders.iter().for_each(|order| *counts.entry(order.status).or_default() += 1);
    let parts: Vec<_> = counts.iter().map(|(status, count)| format!("{count} {status}")).collect();
    parts.join(", ")
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
