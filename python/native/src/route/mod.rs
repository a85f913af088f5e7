//! Sends the `vprintf` and `__assertfail` of any PTX through gprint's ring.
//!
//! Each call goes to `writer.cu`, which looks its format's address up in a table, so a compiler may have
//! copied or merged the calls. What the table lacks, such as a format that is made at run time, goes on to
//! CUDA. So does everything in a module that no logger has attached.

mod ptx;
mod table;

use std::collections::BTreeSet;
use std::ops::Range;

use gprint_wire::ring::HANDLE_SYMBOL;

use self::ptx::{Call, Module};
use self::table::{Note, Route};

const WRITER: &str = include_str!("writer.ptx");

/// The routed PTX, or `None` if it has no call to route, or logs through gprint already.
pub fn route(ptx: &str) -> Option<String> {
    let handle = HANDLE_SYMBOL.to_str().ok()?;
    let module = Module::read(ptx).filter(|_| !ptx.contains(handle))?;
    let routes = routes(&module);
    let ends = routes.iter().map(|(symbol, _)| module.arrays[*symbol].end);
    let table_at = ends.max()?;
    let has_tiles = routes.iter().any(|(_, route)| route.is_tile());

    // A linker makes one handle of those of several modules.
    let handle_type = format!(".global .align 8 .b8 {handle}");
    let writer = (WRITER.split_once(".address_size 64")?.1)
        .replace(&handle_type, &format!(".weak {handle_type}"))
        .replace("cuda_vprintf", "vprintf")
        .replace("cuda_assertfail", "__assertfail");
    let at = |position| position..position;
    let mut edits: Vec<(Range<usize>, String)> = vec![
        (at(module.header_end), writer),
        (at(table_at), table::define(&routes)),
    ];
    // PTX can only name what has been defined above.
    let calls = Vec::from_iter(
        module
            .calls
            .iter()
            .filter(|call| call.span.start > table_at),
    );
    // All ones are `NO_TURN`.
    let first_turn = if has_tiles { 0 } else { u32::MAX };
    for body in BTreeSet::from_iter(calls.iter().map(|call| call.function.1)) {
        edits.push((
            at(body),
            format!("\n.reg .b32 gprint_turn;\nmov.b32 gprint_turn, {first_turn};"),
        ));
    }
    edits.extend(
        calls
            .iter()
            .map(|call| (call.span.clone(), redirected(call, has_tiles))),
    );
    edits.sort_by_key(|(span, _)| span.start);
    let (mut routed, mut copied) = (String::new(), 0);
    for (span, text) in edits {
        routed.extend([&module.text[copied..span.start], &text]);
        copied = span.end;
    }
    Some(routed + &module.text[copied..])
}

fn redirected(call: &Call, has_tiles: bool) -> String {
    let (guard, parameters) = (&call.guard, call.parameters.join(", "));
    let result = match (has_tiles, &call.result) {
        (true, _) => "gprint_turn",
        (false, result) => result.as_deref().unwrap_or("gprint_unused"),
    };
    let call = match call.is_assert {
        true => format!("gprint_fail, ({parameters}, gprint_table)"),
        false => format!("({result}), gprint_print, ({parameters}, gprint_table, gprint_turn)"),
    };
    format!(
        "{{ .reg .b32 gprint_unused; .reg .b64 gprint_table;\ncvta.global.u64 gprint_table, gprint_routes;\n{guard}call {call}; }}"
    )
}

/// Each route, with the symbol of its text.
fn routes(module: &Module) -> Vec<(&str, Route)> {
    let (mut routes, mut taken) = (Vec::new(), BTreeSet::new());
    let arrays_of = |call: &Call, argument: usize| {
        let origins = call.origins.get(argument).into_iter().flatten();
        Vec::from_iter(origins.filter_map(|symbol| module.arrays.get_key_value(symbol)))
    };
    for (symbol, format) in &module.arrays {
        if let Ok(note) = serde_json::from_str::<Note>(&format.note) {
            let route = match &note.tile {
                Some(tile) => Route::of_tile(tile, &note),
                None => Route::of_printf(&format.text, &note),
            };
            taken.insert((symbol, 0));
            routes.extend(route.map(|route| (symbol.as_str(), route)));
        }
    }
    for call in &module.calls {
        let (file, line, column) = call.place.clone().unwrap_or_default();
        let mut note = Note {
            file: Some(file)
                .filter(|file| !file.is_empty())
                .unwrap_or("ptx".into()),
            line,
            column,
            function: call.function.0.clone(),
            ..Note::default()
        };
        if !call.is_assert {
            let formats = arrays_of(call, 0)
                .into_iter()
                .filter(|(symbol, _)| taken.insert((symbol, 0)));
            routes.extend(formats.filter_map(|(symbol, format)| {
                Some((symbol.as_str(), Route::of_printf(&format.text, &note)?))
            }));
        } else if let [(_, file)] = arrays_of(call, 1)[..] {
            note.file.clone_from(&file.text);
            let lines = call.origins.get(2).into_iter().flatten();
            for line in lines.filter_map(|line| line.parse().ok()) {
                note.line = line;
                let claims = arrays_of(call, 0)
                    .into_iter()
                    .filter(|(symbol, _)| taken.insert((symbol, line)));
                routes.extend(claims.filter_map(|(symbol, claim)| {
                    Some((symbol.as_str(), Route::of_assert(&claim.text, &note)?))
                }));
            }
        }
    }
    routes
}
