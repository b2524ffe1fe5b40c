//! One request, from its admission until its response begins.

use super::Policy;
use super::parts::{Deadline, Expire};
use super::{caller::Caller, protocol::Receive};
use crate::machine::{Ending, Outcome};
use crate::{Handle, Rejected, call::Call};
use pin_project_lite::pin_project;
use std::task::{Context, Poll, ready};
use std::{fmt, pin::Pin};

pin_project! {
    /// The future of a [`BreakerService`](super::BreakerService).
    pub struct ResponseFuture<F, P, D = (), I = ()> where D: Deadline {
        #[pin]
        stage: Stage<F, D>,
        policy: P,
        idle: I,
    }
}

pin_project! {
    #[project = Projected]
    #[project_replace = Taken]
    enum Stage<F, D> where D: Deadline {
        Admitted { #[pin] future: F, #[pin] timer: D::Timer, deadline: D, call: Call<Handle>, caller: Caller },
        Refused { rejected: Option<Rejected> },
    }
}

impl<F, P, D: Deadline, I> ResponseFuture<F, P, D, I> {
    #[inline]
    pub(super) fn admitted(
        future: F,
        mut call: Call<Handle>,
        caller: Caller,
        policy: P,
        (deadline, idle): (D, I),
    ) -> Self {
        caller.allow_leaving(&mut call);
        let deadline = deadline.for_call(&call);
        let timer = deadline.start();
        Self { stage: Stage::Admitted { future, timer, deadline, call, caller }, policy, idle }
    }

    #[inline]
    pub(super) fn refused(rejected: Rejected, policy: P, idle: I) -> Self {
        Self { stage: Stage::Refused { rejected: Some(rejected) }, policy, idle }
    }
}

impl<InnerT, InnerE, T, E, F, P, D, I: Copy> Future for ResponseFuture<F, P, D, I>
where
    F: Future<Output = Result<InnerT, InnerE>>,
    P: Receive<InnerT, InnerE, I, Response = T, Error = E> + Policy<T, E>,
    D: Expire<P, T, E>,
{
    type Output = Result<T, E>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<T, E>> {
        let mut this = self.project();
        let (future, mut timer, deadline, call, caller) = match this.stage.as_mut().project() {
            Projected::Admitted { future, timer, deadline, call, caller } => {
                (future, timer, deadline, call, caller)
            }
            Projected::Refused { rejected } => {
                let rejected = rejected.take().expect("polled after it was ready");
                return Poll::Ready(this.policy.refuse(rejected));
            }
        };
        assert!(!call.is_finished(), "polled after it was ready");
        let poll = call.poll(|| future.poll(cx));
        if caller.has_resumed(call, cx) {
            timer.set(deadline.start());
        }
        let Poll::Ready(result) = poll else {
            caller.allow_leaving(call);
            ready!(timer.poll(cx));
            let deadline = *deadline;
            let (mut call, caller) = this.stage.take();
            let ending = match caller.unless_to_blame(Outcome::Failure) {
                Outcome::Failure => Ending::TimedOut,
                excused => Ending::Finished(excused),
            };
            return Poll::Ready(deadline.expire(this.policy, &mut call, ending));
        };
        let result = result.map(P::response).map_err(P::error);
        Poll::Ready(match (this.policy.classify(&result), result, P::FOLLOW) {
            (Outcome::Success, Ok(response), Some(follow)) => {
                let (call, caller) = this.stage.take();
                Ok(follow(response, call, caller, *this.idle))
            }
            (outcome, result, _) => {
                call.finish(Ending::Finished(caller.unless_to_blame(outcome)));
                result
            }
        })
    }
}

impl<F, D: Deadline> Stage<F, D> {
    /// Drops the inner future, and gives the call that it ran under.
    fn take(self: Pin<&mut Self>) -> (Call<Handle>, Caller) {
        match self.project_replace(Self::Refused { rejected: None }) {
            Taken::Admitted { call, caller, .. } => (call, caller),
            Taken::Refused { .. } => unreachable!("only an admitted request has a call"),
        }
    }
}

impl<F, P, D: Deadline, I> fmt::Debug for ResponseFuture<F, P, D, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}
