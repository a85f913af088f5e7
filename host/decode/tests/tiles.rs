//! Tiles are joined from their parts, in whatever order the warps send them.

use std::sync::Arc;

use gprint_decode::{Decoded, Decoder, Event, LossCause, Notice, Order, Record, Site, Source};
use gprint_wire::batch::{Header, pack_shape};
use gprint_wire::descriptor::{Kind, Place};
use gprint_wire::tile::Part;
use gprint_wire::types::{Scalar, Type};
use proptest::prelude::*;

const WARPS: u32 = 4;
const CALLS: u32 = 2;

/// A tile of 4 × 32 `u16`s. Two warps hold each element.
fn site() -> Arc<Site> {
    let place = Place {
        kind: Kind::Tile,
        level: 0,
        line: 7,
        column: 1,
        module: "k",
        target: "k",
        file: "k.py",
        format: "",
        names: &["x"],
    };
    let ty = Type::Array(4, &Type::Array(32, &Type::Scalar(Scalar::U16)));
    let mut bytes = vec![0; place.descriptor_len(&ty)];
    place.describe(&ty, bytes.len(), &mut bytes);
    Site::parse(&bytes).unwrap().into()
}

/// A warp's batches for three tiles, whose elements count up from 1000 times their number.
fn batches(site: u64, warp: u32, counts_turns: bool) -> Vec<Vec<u64>> {
    let batch = |tile: u32, call: u32| {
        let header = Header {
            site_and_words: site | 2 << 48,
            lanes: u32::MAX,
            shape: pack_shape([32 * WARPS, 1, 1], warp),
            ..Header::default()
        };
        let indices = (0..32).map(|lane| 32 * (warp % 2 + 2 * call) + lane);
        let part = |index| Part {
            index,
            parts_of_warp: 32 * CALLS,
            warps: WARPS,
            turn: tile * u32::from(counts_turns),
        };
        let parts = indices.clone().map(|index| part(index).word());
        // The bits above an element's own are whatever its promotion left there.
        let values = indices.map(|index| u64::from(1000 * tile + index) | u64::MAX << 16);
        let header = bytemuck::cast::<_, [u64; 8]>(header);
        Vec::from_iter(header.into_iter().chain(parts).chain(values))
    };
    Vec::from_iter((0..3 * CALLS).map(|nth| batch(nth / CALLS, nth % CALLS)))
}

fn decode(batches: Vec<Vec<u64>>, order: Order) -> (Vec<Record>, u64) {
    let (mut decoder, source) = (Decoder::new(order), Source::default());
    decoder.push(Event::Site(site()));
    for words in batches {
        decoder.push(Event::Batches { source, words });
    }
    decoder.finish();
    let (mut records, mut cut) = (Vec::new(), 0);
    while let Some(decoded) = decoder.pop() {
        match decoded {
            Decoded::Batches(batches) => records.extend(batches.into_records()),
            Decoded::Notice(Notice::Loss(loss)) if loss.cause() == LossCause::TileCut => {
                cut += loss.count()
            }
            _ => panic!("there is no other loss, and no sync"),
        }
    }
    (records, cut)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn a_tile_is_whole_and_in_order_or_counted(
        senders in Just(Vec::from_iter((0..WARPS * CALLS * 3).map(|n| n % WARPS))).prop_shuffle(),
        missing in proptest::option::of(0..3 * CALLS),
        counts_turns: bool,
        is_sorted: bool,
    ) {
        let mut warps = Vec::from_iter((0..WARPS).map(|warp| batches(site().id(), warp, counts_turns || missing.is_some())));
        missing.inspect(|nth| warps[1][*nth as usize].clear());
        let sent = Vec::from_iter(senders.iter().map(|warp| warps[*warp as usize].remove(0)));
        let (records, cut) = decode(sent, if is_sorted { Order::Thread } else { Order::Arrival });
        let whole = (0..3).filter(|tile| missing.is_none_or(|nth| nth / CALLS != *tile));
        let expected = Vec::from_iter(whole.map(|tile| Vec::from_iter((0..128).map(|n| (1000 * tile + n) as u16))));
        let found = records.iter().map(|record| record.array().unwrap().as_slice::<u16>().unwrap().to_vec());
        prop_assert_eq!((Vec::from_iter(found), cut), (expected, missing.is_some().into()));
        prop_assert!(records[0].to_string().starts_with("[k.py:7 block 0] x =\n"));
        prop_assert_eq!(records[0].thread(), [0; 3]);
    }
}

#[test]
fn a_tile_with_enough_parts_but_not_every_element_is_not_shown() {
    let twice_each = [0, 2].map(|warp| batches(site().id(), warp, true)[..2].to_vec());
    let mut sent = [twice_each.concat(), twice_each.concat()].concat();
    for (batch, warp) in sent.iter_mut().zip([0, 0, 1, 1, 2, 2, 3, 3]) {
        batch[2] = u64::from(u32::MAX) | u64::from(pack_shape([128, 1, 1], warp)) << 32;
    }
    let (records, cut) = decode(sent, Order::Arrival);
    assert_eq!((records.len(), cut), (0, 1));
}
