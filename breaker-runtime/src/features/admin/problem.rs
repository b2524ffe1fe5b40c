//! An error in the API's JSON form.

use crate::features::lookup::BadName;
use axum::extract::rejection::QueryRejection;
use axum::response::{IntoResponse, Response};
use axum::{Json, http::StatusCode};
use std::collections::BTreeMap;

pub(super) struct Problem(pub(super) StatusCode, pub(super) String);

impl From<QueryRejection> for Problem {
    fn from(rejection: QueryRejection) -> Self {
        Self(rejection.status(), rejection.body_text())
    }
}

impl From<BadName> for Problem {
    fn from(bad: BadName) -> Self {
        let status = match bad {
            BadName::Unknown { .. } => StatusCode::NOT_FOUND,
            BadName::Ambiguous { .. } => StatusCode::CONFLICT,
        };
        Self(status, bad.to_string())
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        (self.0, Json(BTreeMap::from([("error", self.1)]))).into_response()
    }
}
