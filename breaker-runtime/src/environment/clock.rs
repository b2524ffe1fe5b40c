//! The real monotonic clock, read exactly or cheaply.

pub(super) use system::{coarse_now, coarse_now_if_before, now};

#[cfg(target_os = "linux")]
mod system {
    use crate::config::Nanos;
    use crate::machine::Moment;
    use rustix::time::{ClockId, clock_gettime};

    /// The coarse clock lags by a kernel tick, 10 ms at worst; this leaves plenty to spare.
    const MARGIN: Nanos = 50_000_000;

    /// The clock behind `Instant`, read directly so that its readings compare with the coarse ones.
    #[inline]
    pub(crate) fn now() -> Moment {
        read(ClockId::Monotonic)
    }

    #[inline(always)]
    pub(crate) fn coarse_now() -> Moment {
        read(ClockId::MonotonicCoarse)
    }

    /// The time, if `deadline` has not been reached. The time may lag a little, but the comparison
    /// is exact, since the exact clock is read when the deadline is near.
    #[inline(always)]
    pub(crate) fn coarse_now_if_before(deadline: Moment) -> Option<Moment> {
        let coarse = coarse_now();
        if deadline.since(coarse) > MARGIN {
            return Some(coarse);
        }
        now_if_before(deadline)
    }

    #[cold]
    fn now_if_before(deadline: Moment) -> Option<Moment> {
        Some(now()).filter(|&now| now < deadline)
    }

    #[inline(always)]
    fn read(clock: ClockId) -> Moment {
        let time = clock_gettime(clock);
        Moment(time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64)
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use crate::machine::{Moment, nanos};
    use once_cell::sync::Lazy;
    use web_time::Instant;

    pub(crate) fn now() -> Moment {
        static ORIGIN: Lazy<Instant> = Lazy::new(Instant::now);
        Moment(nanos(ORIGIN.elapsed()))
    }

    pub(crate) use now as coarse_now;

    pub(crate) fn coarse_now_if_before(deadline: Moment) -> Option<Moment> {
        Some(now()).filter(|&now| now < deadline)
    }
}
