//! Each event's payload, as docs/dumps.md specifies it. These bytes never change.

use std::sync::Arc;
use std::time::Duration;

use gprint_wire::ring::mailbox;

use super::frame::kind;
use crate::model::{
    Event, FaultCause, Finding, KernelLaunch, LossCause, LossCounts, MAX_NAME_BYTES, Source,
};
use crate::util::{ByteReader, clipped};

/// The device ordinal that stands for the emulator.
const NO_DEVICE: u32 = u32::MAX;

/// The most bytes of failed asserts and panics in a fault: the size of all the mailbox's slots for
/// them.
const MAX_FAILURE_BYTES: usize = mailbox::FAILURE_SLOTS * mailbox::FAILURE_WORDS * 8;

const CUDA: u32 = 1;
const TIMEOUT: u32 = 2;
const BARRIER: u32 = 3;
const WARP: u32 = 4;
const SHARED_MEMORY: u32 = 5;
const SIGNAL: u32 = 6;
const RACE: u32 = 7;
const UNDEFINED: u32 = 8;
const ILLEGAL: u32 = 9;

/// A flag of a loss that [`reads_as_guess`], and is none.
const COUNTED: u32 = 1 << 31;

/// Whether a loss is stored as a guess is: as "at least one record was overwritten".
fn reads_as_guess(loss: &LossCounts) -> bool {
    (loss.cause, loss.count, loss.exact) == (LossCause::Overwritten, 1, false)
}

fn pair(low: u32, high: u32) -> [u8; 8] {
    (u64::from(low) | u64::from(high) << 32).to_le_bytes()
}

/// Encodes an event as a chunk, and returns the chunk's kind. The payload is what is appended to
/// `fields`, followed by the returned bytes, which are borrowed from the event.
pub(super) fn encode<'a>(event: &'a Event, fields: &mut Vec<u8>) -> (u32, &'a [u8]) {
    let source_of = |source: &Source| pair(source.id, source.device.unwrap_or(NO_DEVICE));
    match event {
        Event::Site(site) => (kind::SITE, &site.descriptor),
        Event::Name { id, text } => {
            fields.extend(id.to_le_bytes());
            (kind::NAME, clipped(text, MAX_NAME_BYTES).as_bytes())
        }
        Event::Kernels { source, launches } => {
            fields.extend(source_of(source));
            for (grid, KernelLaunch { kernel, number }) in launches {
                fields.extend(pair(*grid, kernel.len() as u32));
                fields.extend(number.to_le_bytes());
                fields.extend(kernel.as_bytes());
            }
            (kind::KERNELS, &[])
        }
        Event::FirstGrid { source, grid } => {
            fields.extend(source_of(source));
            fields.extend(grid.to_le_bytes());
            (kind::FIRST_GRID, &[])
        }
        Event::Batches { source, words } => {
            fields.extend(source_of(source));
            (kind::BATCHES, bytemuck::cast_slice(words))
        }
        Event::Gap { source } => {
            fields.extend(source_of(source));
            (kind::GAP, &[])
        }
        Event::Loss(loss) => {
            let is_counted = reads_as_guess(loss) && !loss.is_guess;
            let flags =
                (u32::from(is_counted) * COUNTED) | loss.source << 1 | u32::from(loss.exact);
            fields.extend(pair(loss.cause.code(), flags));
            fields.extend(loss.count.to_le_bytes());
            let words = loss.places.iter().flat_map(|&(id, count)| [id, count]);
            fields.extend(words.flat_map(u64::to_le_bytes));
            (kind::LOSS, &[])
        }
        Event::Filters(names) => (kind::FILTERS, names.as_bytes()),
        Event::Sync { source } => {
            fields.extend(source_of(source));
            (kind::SYNC, &[])
        }
        Event::Fault {
            source,
            cause,
            ring_lost,
            failures,
            filters,
        } => {
            let (code, waited, text) = match cause {
                FaultCause::Cuda(name) => (CUDA, Duration::ZERO, name.as_str()),
                FaultCause::Timeout(waited) => (TIMEOUT, *waited, filters.as_str()),
                FaultCause::Emulator(finding, message) => {
                    let code = match finding {
                        Finding::Barrier => BARRIER,
                        Finding::Warp => WARP,
                        Finding::SharedMemory => SHARED_MEMORY,
                        Finding::Signal => SIGNAL,
                        Finding::Race => RACE,
                        Finding::Undefined => UNDEFINED,
                        Finding::Illegal => ILLEGAL,
                    };
                    (code, Duration::ZERO, message.as_str())
                }
            };
            let nanoseconds = u64::try_from(waited.as_nanos()).unwrap_or(u64::MAX);
            fields.extend(source_of(source));
            fields.extend(pair(code, u32::from(*ring_lost)));
            fields.extend(nanoseconds.to_le_bytes());
            fields.extend((text.len() as u64).to_le_bytes());
            fields.extend(text.as_bytes());
            (kind::FAULT, bytemuck::cast_slice(failures))
        }
    }
}

fn source(fields: &mut ByteReader<'_>) -> Option<Source> {
    Some(Source {
        id: fields.u32()?,
        device: Some(fields.u32()?).filter(|device| *device != NO_DEVICE),
    })
}

fn words(bytes: &[u8]) -> Option<Vec<u64>> {
    let (words, rest) = bytes.as_chunks();
    rest.is_empty()
        .then(|| words.iter().copied().map(u64::from_le_bytes).collect())
}

fn kernel_launches(fields: &mut ByteReader<'_>) -> Option<Vec<(u32, KernelLaunch)>> {
    let mut launches = Vec::new();
    while let Some(grid) = fields.u32() {
        let (len, number) = (fields.u32()? as usize, fields.u64()?);
        let kernel = clipped(str::from_utf8(fields.bytes(len)?).ok()?, MAX_NAME_BYTES).into();
        launches.push((grid, KernelLaunch { kernel, number }));
    }
    Some(launches)
}

/// Reads any event but a site. `None` if the payload makes no sense.
pub(super) fn decode(kind: u32, payload: &[u8]) -> Option<Event> {
    let fields = &mut ByteReader::new(payload);
    Some(match kind {
        kind::NAME => Event::Name {
            id: fields.u32()?,
            text: Arc::from(clipped(str::from_utf8(fields.rest()).ok()?, MAX_NAME_BYTES)),
        },
        kind::KERNELS => Event::Kernels {
            source: source(fields)?,
            launches: kernel_launches(fields)?,
        },
        kind::FIRST_GRID => Event::FirstGrid {
            source: source(fields)?,
            grid: fields.u32()?,
        },
        kind::BATCHES => Event::Batches {
            source: source(fields)?,
            words: words(fields.rest())?,
        },
        kind::GAP => Event::Gap {
            source: source(fields)?,
        },
        kind::LOSS => {
            let (cause, flags) = (LossCause::from_code(fields.u32()?)?, fields.u32()?);
            let mut loss = LossCounts {
                source: (flags & !COUNTED) >> 1,
                is_guess: false,
                cause,
                exact: flags & 1 != 0,
                count: fields.u64()?,
                places: std::iter::from_fn(|| fields.u64().zip(fields.u64())).collect(),
            };
            loss.is_guess = reads_as_guess(&loss) && flags & COUNTED == 0;
            Event::Loss(loss)
        }
        kind::FILTERS => {
            Event::Filters(clipped(str::from_utf8(payload).ok()?, MAX_NAME_BYTES).into())
        }
        kind::SYNC => Event::Sync {
            source: source(fields)?,
        },
        kind::FAULT => {
            let (source, code, flags) = (source(fields)?, fields.u32()?, fields.u32()?);
            let (nanoseconds, len) = (fields.u64()?, fields.u64()?);
            let text = str::from_utf8(fields.bytes(len.try_into().ok()?)?).ok()?;
            let failures = Some(fields.rest()).filter(|rest| rest.len() <= MAX_FAILURE_BYTES)?;
            Event::Fault {
                source,
                cause: match code {
                    CUDA => FaultCause::Cuda(text.to_owned()),
                    TIMEOUT => FaultCause::Timeout(Duration::from_nanos(nanoseconds)),
                    BARRIER => FaultCause::Emulator(Finding::Barrier, text.to_owned()),
                    WARP => FaultCause::Emulator(Finding::Warp, text.to_owned()),
                    SHARED_MEMORY => FaultCause::Emulator(Finding::SharedMemory, text.to_owned()),
                    SIGNAL => FaultCause::Emulator(Finding::Signal, text.to_owned()),
                    RACE => FaultCause::Emulator(Finding::Race, text.to_owned()),
                    UNDEFINED => FaultCause::Emulator(Finding::Undefined, text.to_owned()),
                    ILLEGAL => FaultCause::Emulator(Finding::Illegal, text.to_owned()),
                    _ => return None,
                },
                ring_lost: flags & 1 != 0,
                failures: words(failures)?,
                filters: if code == TIMEOUT { text } else { "" }.to_owned(),
            }
        }
        _ => return None,
    })
}
