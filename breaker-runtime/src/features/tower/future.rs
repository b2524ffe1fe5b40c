//! One request, from its admission until its response begins.

use super::Policy;
use super::parts::{Adapt, Caller, Deadline, Expire};
use crate::machine::{Ending, Outcome};
use crate::{Handle, Rejected, call::Call};
use pin_project_lite::pin_project;
use std::task::{Context, Poll, ready};
use std::{fmt, pin::Pin};

pin_project! {
    /// The future of a [`BreakerService`](super::BreakerService).
    pub struct ResponseFuture<F, P, D = ()> where D: Deadline {
        #[pin]
        stage: Stage<F, D>,
        policy: P,
    }
}

pin_project! {
    #[project = Projected]
    #[project_replace = Taken]
    enum Stage<F, D> where D: Deadline {
        Admitted { #[pin] future: F, #[pin] timer: D::Timer, deadline: D, call: Call<Handle>, caller: Caller },
        Refused { rejected: Rejected },
        Done,
    }
}

impl<F, P, D: Deadline> ResponseFuture<F, P, D> {
    #[inline]
    pub(super) fn admitted(
        future: F,
        mut call: Call<Handle>,
        caller: Caller,
        policy: P,
        deadline: D,
    ) -> Self {
        caller.allow_leaving(&mut call);
        let deadline = deadline.for_call(&call);
        let timer = deadline.start();
        Self { stage: Stage::Admitted { future, timer, deadline, call, caller }, policy }
    }

    #[inline]
    pub(super) fn refused(rejected: Rejected, policy: P) -> Self {
        Self { stage: Stage::Refused { rejected }, policy }
    }
}

impl<InnerT, InnerE, T, E, F, P, D> Future for ResponseFuture<F, P, D>
where
    F: Future<Output = Result<InnerT, InnerE>>,
    P: Adapt<InnerT, InnerE, Response = T, Error = E> + Policy<T, E>,
    D: Expire<P, T, E>,
{
    type Output = Result<T, E>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Result<T, E>> {
        let mut this = self.project();
        let mut answer = None;
        if let Projected::Admitted { future, mut timer, deadline, call, caller } =
            this.stage.as_mut().project()
        {
            let poll = call.poll(|| future.poll(cx));
            if caller.has_resumed(call, cx) {
                timer.set(deadline.start());
            }
            match poll {
                Poll::Ready(result) => answer = Some(result.map(P::response).map_err(P::error)),
                Poll::Pending => {
                    caller.allow_leaving(call);
                    ready!(timer.poll(cx));
                }
            }
        }
        // The inner future is dropped here, before its verdict.
        Poll::Ready(match (this.stage.project_replace(Stage::Done), answer) {
            (Taken::Admitted { mut call, caller, .. }, Some(result)) => {
                match (this.policy.classify(&result), result) {
                    (Outcome::Success, Ok(response)) => Ok(P::follow(response, call, caller)),
                    (outcome, result) => {
                        call.finish(Ending::Finished(caller.unless_to_blame(outcome)));
                        result
                    }
                }
            }
            (Taken::Admitted { mut call, caller, deadline, .. }, None) => {
                deadline.expire(this.policy, &mut call, caller.unless_to_blame(Outcome::Failure))
            }
            (Taken::Refused { rejected }, _) => this.policy.refuse(rejected),
            (Taken::Done, _) => panic!("polled after it was ready"),
        })
    }
}

impl<F, P, D: Deadline> fmt::Debug for ResponseFuture<F, P, D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}
