//! Puts `Instant::now` on the virtual clock, so that other crates run unchanged.
//!
//! The standard library reads the time through libc's `clock_gettime`, and the linker prefers the
//! definition in this program to libc's.

use std::{cell::Cell, time::Duration};

thread_local!(static NOW: Cell<Duration> = const { Cell::new(Duration::from_secs(1_000_000)) });

pub fn advance(time: Duration) {
    NOW.set(NOW.get() + time);
}

/// # Safety
///
/// `time` must be valid for writes, as libc's own function requires.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(_: libc::clockid_t, time: *mut libc::timespec) -> libc::c_int {
    let now = NOW.get();
    let now = libc::timespec { tv_sec: now.as_secs() as _, tv_nsec: now.subsec_nanos() as _ };
    // SAFETY: the caller promises that `time` is valid for writes.
    unsafe { time.write(now) };
    0
}
