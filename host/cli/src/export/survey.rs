//! Finds which of the arguments' paths need a column, as those must be known before the first row.

use gprint_decode::{Record, Value};

use crate::error::Result;
use crate::filter::Filter;
use crate::input::{Consumer, Cursor, Dump, Pass, Picked, Taken};
use crate::leaves::{Paths, Role, slot, type_name};

/// What was seen under one path.
#[derive(Default)]
pub struct Seen {
    /// The type of its column, if it needs one.
    pub type_name: Option<&'static str>,
    first_variant: Option<Value>,
}

impl Seen {
    /// A name gets a column only if it varies, as an enum's does and a struct's can't.
    fn variant(&mut self, name: &Value) {
        if self.first_variant.get_or_insert_with(|| name.clone()) != name {
            self.type_name = Some(type_name(name));
        }
    }
}

#[derive(Default)]
pub struct Survey {
    pub paths: Paths,
    /// By the path's id.
    pub seen: Vec<Seen>,
    /// By slot: whether a record that can be read as columns has been walked. All have the same paths.
    is_known: Vec<bool>,
}

impl Consumer for Survey {
    fn batch(&mut self, picked: &Picked<'_>) -> Result<bool> {
        let is_known = slot(&mut self.is_known, picked.slot);
        Ok(picked.columns.is_some() && std::mem::replace(is_known, true))
    }

    fn record(&mut self, record: &Record, _: u64) -> Result<()> {
        let walked = self.paths.walk(record, |leaf| {
            let seen = slot(&mut self.seen, leaf.id);
            match leaf.role {
                Role::Data | Role::Shape | Role::UnitVariant => {
                    seen.type_name = Some(type_name(leaf.value));
                }
                Role::Variant => seen.variant(leaf.value),
                Role::Length => {}
            }
        });
        walked.map(drop)
    }

    fn bytes(&self) -> usize {
        self.paths.bytes()
    }
}

impl Survey {
    pub fn of(dumps: &[Dump], filter: &Filter) -> Result<Self> {
        let mut survey = Self::default();
        let pass = Pass {
            progress: Some("finding columns"),
            silent: true,
            ..Pass::default()
        };
        let work = |cursor: &mut Cursor<'_>| {
            let mut part = Self::default();
            cursor.feed(&mut part).map(|()| part)
        };
        for dump in dumps {
            dump.scan(filter, pass, work, |taken| match taken {
                Taken::Part(part, _) => survey.absorb(part),
                Taken::Notice(..) => Ok(()),
            })?;
        }
        Ok(survey)
    }

    fn absorb(&mut self, later: Self) -> Result<()> {
        let (_, ids) = self.paths.absorb(later.paths)?;
        for (id, more) in ids.into_iter().zip(later.seen) {
            let seen = slot(&mut self.seen, id);
            seen.type_name = more.type_name.or(seen.type_name);
            more.first_variant.inspect(|name| seen.variant(name));
        }
        Ok(())
    }
}
