//! `export --format csv`: the rows of `jsonl`, for a spreadsheet.

use std::io::Write;

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;

use crate::report::text;

/// The columns of one kind of table. New ones go at the end.
#[derive(Clone, Copy)]
pub struct Table(&'static str);

pub const ROWS: Table = Table(
    "kind,turn,call,effect,path,from,type,op,errno,tool,command,exit,prompt,said,started_at,\
     ended_at,complete,lost_events,certain,basis,candidates,late,housekeeping,replaced,modified,\
     durability,host_path,sandboxed,number,parent,cwd,path_bytes,from_bytes,recording,digest,\
     conversation,said_before,same,size_before,size,type_before,discarded,protocol,address,port,\
     host,host_from,host_port,accepted,local,count,outlived,signal,pid,program,outside,\
     denied,id,claim,subject,to,to_path,verdict,reason,note,changed_since,tests_changed,rerun,\
     unclaimed_effect,mentioned,check_kind,argv,result,branch,undone,attributes",
);

pub const EVENTS: Table = Table(
    "kind,seq,time,turn,call,pid,op,path,from,errno,argv,exit,flags,mapped,count,cause,complete,\
     certain,basis,candidates,late,housekeeping,path_bytes,from_bytes,recording,digest,protocol,\
     address,port,host,host_from,host_port,accepted,local,reused,signal,target_pid,program,outside,\
     attributes",
);

/// Excel holds 32,767 UTF-16 units in a cell, and spills the rest into new rows.
const LONGEST_CELL: usize = 32_000;

impl Table {
    /// Without the byte order mark, Excel reads the file in the system's legacy encoding.
    pub fn head(self, out: &mut dyn Write) -> Result<()> {
        Ok(write!(out, "\u{feff}{}\r\n", self.0)?)
    }

    pub fn row(self, out: &mut dyn Write, row: &impl Serialize) -> Result<()> {
        let row = serde_json::to_value(row)?;
        let cells: Vec<_> = self.0.split(',').map(|column| cell(&row[column])).collect();
        Ok(write!(out, "{}\r\n", cells.join(","))?)
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::Bool(_) | Value::Number(_) => value.to_string(),
        Value::String(text) => quoted(text),
        Value::Array(_) | Value::Object(_) => quoted(&value.to_string()),
    }
}

fn quoted(text: &str) -> String {
    let mut text = text.split('\n').map(text::safe).collect::<Vec<_>>().join("\n");
    if text.len() > LONGEST_CELL {
        text.truncate(text.floor_char_boundary(LONGEST_CELL));
        text.push('…');
    }
    // An apostrophe gets one too, so that dropping the first always gives the text back.
    let starts_formula =
        text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    let guard = if starts_formula || text.starts_with('\'') { "'" } else { "" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cell_is_a_formula() {
        let cells = ["=1+1", " @A1", "\n-1", "\t+1", "'a", "a=\"b\""].map(quoted);
        let wanted =
            ["\"'=1+1\"", "\"' @A1\"", "\"'\n-1\"", "\"\\t+1\"", "\"''a\"", "\"a=\"\"b\"\"\""];
        assert_eq!(cells, wanted);
    }

    #[test]
    fn a_long_cell_is_cut_between_characters() {
        let cell = quoted(&"日".repeat(40_000));
        assert!(cell.len() < 32_767 && cell.ends_with("日…\""));
    }
}
