//! The macros that declare a stored layout.
//!
//! Fields are stored in the order given. Those after a `;` came later: they are left out while they
//! and all behind them have their default, and read as that when they are missing.

/// A struct: a length, and its fields.
macro_rules! record {
    ($name:ident { $($field:ident: $type:ty),* $(,)? $(; $($later:ident: $later_type:ty),* $(,)?)? }) => {
        const _: () = {
            use $crate::journal::v2::layout::fields;
            use $crate::journal::wire::{Fault, Input, Output, Stored};

            impl Stored for $name {
                const PARTS: u32 = fields!(count $($type,)* $($($later_type,)*)?);

                fn put(&self, out: &mut Output) {
                    let $name { $($field,)* $($($later,)*)? } = self;
                    out.record(|out| {
                        fields!(put out, $($field: $type,)* ; $($($later: $later_type,)*)?);
                    });
                }

                #[inline]
                fn take(input: &mut Input) -> Result<Self, Fault> {
                    input.record(|input| {
                        fields!(take input, $($field: $type,)* ; $($($later: $later_type,)*)?);
                        Ok($name { $($field,)* $($($later,)*)? })
                    })
                }
            }
        };
    };
}

/// An enum: the variant's number, a length, and its fields. An unknown variant makes the whole fact
/// unknown, unless `else` gives one that can stand for it.
macro_rules! variants {
    ($name:ident {$(
        $number:literal => $variant:ident
        $(($($item:ident: $item_type:ty),*))?
        $({ $($field:ident: $type:ty),* $(,)? $(; $($later:ident: $later_type:ty),* $(,)?)? })?,
    )*} $(else $other:ident)?) => {
        const _: () = {
            use $crate::journal::v2::layout::fields;
            use $crate::journal::wire::{Fault, Input, Output, Stored};

            impl Stored for $name {
                const PARTS: u32 = 0 $(+ 1 + fields!(
                    count $($($item_type,)*)? $($($type,)* $($($later_type,)*)?)?
                ))*;

                fn put(&self, out: &mut Output) {
                    match self {$(
                        $name::$variant $(($($item),*))? $({ $($field,)* $($($later,)*)? })? => {
                            u32::put(&$number, out);
                            out.record(|_out| {
                                fields!(
                                    put _out, $($($item: $item_type,)*)? $($($field: $type,)*)? ;
                                    $($($($later: $later_type,)*)?)?
                                );
                            });
                        }
                    )*}
                }

                #[inline]
                fn take(input: &mut Input) -> Result<Self, Fault> {
                    let number: u32 = input.take()?;
                    input.record(|input| match number {
                        $($number => {
                            fields!(
                                take input, $($($item: $item_type,)*)? $($($field: $type,)*)? ;
                                $($($($later: $later_type,)*)?)?
                            );
                            Ok($name::$variant $(($($item),*))? $({ $($field,)* $($($later,)*)? })?)
                        })*
                        _ => {
                            input.skipped = true;
                            None$(.or(Some($name::$other)))?.ok_or(Fault::Unknown)
                        }
                    })
                }
            }
        };
    };
}

macro_rules! fields {
    (count $($type:ty,)*) => { 0 $(+ 1 + <$type>::PARTS)* };
    (put $out:ident, $($field:ident: $type:ty,)* ; $($later:ident: $later_type:ty,)*) => {
        $(<$type>::put($field, $out);)*
        let mut _end = $out.bytes.len();
        $(
            <$later_type>::put($later, $out);
            if *$later != <$later_type>::default() {
                _end = $out.bytes.len();
            }
        )*
        $out.bytes.truncate(_end);
    };
    (take $input:ident, $($field:ident: $type:ty,)* ; $($later:ident: $later_type:ty,)*) => {
        $(let $field: $type = $input.take()?;)*
        $(let $later = if $input.bytes.is_empty() { <$later_type>::default() } else { $input.take()? };)*
    };
}

pub(super) use {fields, record, variants};

#[cfg(test)]
#[expect(unused_imports, reason = "here the macros are in scope without their import")]
mod tests {
    use crate::journal::wire::{Input, Output, Stored};

    #[derive(Debug, PartialEq)]
    enum Old {
        Call { id: u32 },
    }
    variants!(Old { 0 => Call { id: u32 }, });

    #[derive(Debug, PartialEq)]
    enum New {
        Call { id: u32, note: String, exit: Option<u8> },
    }
    variants!(New { 0 => Call { id: u32; note: String, exit: Option<u8> }, });

    /// With whether something was skipped.
    fn read_as<T: Stored>(written: impl Stored) -> (T, bool) {
        let mut out = Output::default();
        written.put(&mut out);
        let mut input = Input::new(&out.bytes, 0);
        (input.take().unwrap(), input.skipped)
    }

    #[test]
    fn later_fields_are_missed_only_where_they_say_something() {
        let new = |note: &str, exit| New::Call { id: 7, note: note.into(), exit };
        assert_eq!(read_as(Old::Call { id: 7 }), (new("", None), false));
        assert_eq!(read_as(new("", None)), (Old::Call { id: 7 }, false));
        assert_eq!(read_as(new("", Some(0))), (Old::Call { id: 7 }, true));
        for note in [0, 1, 123, 124, 125, 20_000].map(|length| "n".repeat(length)) {
            assert_eq!(read_as(new(&note, Some(1))), (new(&note, Some(1)), false));
        }
        const { assert!(New::PARTS > Old::PARTS) };
    }
}
