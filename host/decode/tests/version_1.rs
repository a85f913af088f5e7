//! Every release reads a dump of version 1.

use gprint::dump::Reader;
use gprint::sink::Text;
use gprint::{Entry, FaultKind, LossCause, Notice, Record, Sink};

fn contents() -> (Vec<Record>, Vec<Notice>) {
    let (mut records, mut notices) = (Vec::new(), Vec::new());
    for entry in Reader::new(&include_bytes!("fixtures/v1.gplog")[..]).unwrap() {
        match entry.unwrap() {
            Entry::Record(record) => records.push(record),
            Entry::Notice(notice) => notices.push(notice),
            _ => {}
        }
    }
    (records, notices)
}

#[test]
fn gives_its_text_and_records() {
    let (records, _) = contents();
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut text = Text::new(file.reopen().unwrap()).prefix(true);
    records
        .iter()
        .for_each(|record| text.record(record).unwrap());
    text.sync().unwrap();
    let expected = include_str!("fixtures/v1.txt");
    assert_eq!(std::fs::read_to_string(file).unwrap(), expected);

    assert_eq!(records[0].launch_name(), Some("scalars"));
    assert_eq!(records.last().unwrap().device(), Some(3));
    let saved = records
        .iter()
        .find(|record| record.saved_name() == Some("ramp"));
    assert_eq!(saved.unwrap().array().unwrap().get([19, 14]), Some(299f32));
}

#[test]
fn gives_its_losses_and_faults() {
    use FaultKind::{Assert, Barrier, Cuda, Panic, Timeout};
    use LossCause::*;
    let (mut losses, mut faults) = (Vec::new(), Vec::new());
    for notice in contents().1 {
        match notice {
            Notice::Loss(loss) => {
                assert_eq!(loss.sites().next().unwrap().0.format(), "flood");
                assert_eq!(loss.is_exact(), loss.cause() != Interrupted);
                losses.push((loss.cause(), loss.count()));
            }
            Notice::Fault(fault) => faults.push(fault),
            other => panic!("{other}"),
        }
    }
    let causes = [
        RingFull,
        DeviceRingFull,
        Overwritten,
        Stalled,
        Limit,
        Interrupted,
        Incomplete,
        Undecodable,
    ];
    assert_eq!(losses[0], (Limit, 31));
    assert_eq!(losses[1..], causes.into_iter().zip(1..).collect::<Vec<_>>());
    let kinds: Vec<_> = faults.iter().map(|fault| fault.kind()).collect();
    assert_eq!(kinds, [Assert, Panic, Barrier, Timeout, Cuda]);
    let details = ["one thread", "bad 9", "barrier", "1.5s", "GPRINT_MEMORY"];
    for (fault, detail) in faults.iter().zip(details) {
        assert!(fault.to_string().contains(detail), "{fault}");
    }
    assert_eq!(faults[4].cuda_error(), Some("CUDA_ERROR_ILLEGAL_ADDRESS"));
}
