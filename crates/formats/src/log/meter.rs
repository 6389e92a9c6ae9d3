//! Limits on the bytes of a log, which hold also where those bytes make no events.

use std::cell::Cell;
use std::io::{self, Read};
use std::rc::Rc;

use flate2::read::MultiGzDecoder;
use flowproof_budget::Budget;

/// How many times its size a gzip file may unpack to. Logs reach about 50, and padding 1,000.
const MAX_RATIO: u64 = 500;
/// Up to this many bytes, the ratio does not matter.
const FREE_BYTES: u64 = 64 << 20;
/// A log this small is read whatever the clock says, so that its faults are always reported.
const UNTIMED_BYTES: u64 = 1 << 20;

/// A reader that fails if `watch` objects to the size of a piece.
struct Metered<R, W>(R, W);

impl<R: Read, W: FnMut(u64) -> io::Result<()>> Read for Metered<R, W> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        self.1(length as u64).map(|()| length)
    }
}

/// `source`, until the time of `budget` is up.
pub(super) fn timed(source: impl Read, budget: &Budget) -> impl Read {
    let mut read = 0;
    Metered(source, move |length| {
        read += length;
        if read > UNTIMED_BYTES { budget.poll(0, 0).map_err(io::Error::other) } else { Ok(()) }
    })
}

/// What the gzip stream `source` unpacks to.
pub(super) fn unpacked(source: impl Read) -> impl Read {
    let (packed, mut unpacked) = (Rc::new(Cell::new(0)), 0);
    let counter = packed.clone();
    let source = Metered(source, move |length| {
        counter.set(counter.get() + length);
        Ok(())
    });
    Metered(MultiGzDecoder::new(source), move |length| {
        unpacked += length;
        if unpacked > FREE_BYTES.max(MAX_RATIO * packed.get()) {
            return Err(io::Error::other(format!(
                "it unpacks to more than {MAX_RATIO} times its size; if that is right, unpack it first"
            )));
        }
        Ok(())
    })
}
