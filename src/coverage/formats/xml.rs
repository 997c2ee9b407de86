//! Cobertura's and JaCoCo's XML.
//!
//! ```text
//! <source>/repo/src</source> … <class filename="shop/fee.py"> … <line number="4" hits="0"/>
//! <package name="com/shop"> … <sourcefile name="Fee.java"> <line nr="4" mi="2" ci="0"/>
//! ```

use std::str::FromStr;

use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion, escape};

use super::{CoverageFormat, CoverageReport, LineBlock, Malformed, WantedNames};

type Fault = Box<dyn std::error::Error>;

pub(super) fn read(
    text: &str,
    wanted: &WantedNames<'_>,
    report: &mut CoverageReport,
) -> Result<(), Malformed> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let mut document =
        CoverageDocument { reader, wanted, report, package: String::new(), file: None };
    match document.read_to_its_end() {
        Ok(true) => Ok(()),
        Ok(false) => Err(Malformed::CutOff),
        Err(fault) => {
            let offset = usize::try_from(document.reader.buffer_position()).unwrap_or(usize::MAX);
            let line_ends = text.bytes().take(offset).filter(|byte| *byte == b'\n');
            Err(Malformed::at(line_ends.count() + 1, fault))
        }
    }
}

struct CoverageDocument<'a> {
    reader: Reader<&'a [u8]>,
    wanted: &'a WantedNames<'a>,
    report: &'a mut CoverageReport,
    /// The folder of JaCoCo's package at hand.
    package: String,
    /// The name of the file at hand.
    file: Option<String>,
}

impl CoverageDocument<'_> {
    /// Says whether every element was closed.
    fn read_to_its_end(&mut self) -> Result<bool, Fault> {
        let mut depth = 0_usize;
        loop {
            match self.reader.read_event()? {
                Event::Start(tag) => match tag.local_name().as_ref() {
                    // A method repeats its class's lines, and may add that of its signature.
                    "methods" => _ = self.reader.read_to_end(tag.name())?,
                    "source" => self.read_source()?,
                    element => {
                        depth += 1;
                        self.open(element, &tag)?;
                    }
                },
                Event::End(_) => depth = depth.saturating_sub(1),
                Event::Eof => return Ok(depth == 0),
                _ => {}
            }
        }
    }

    fn read_source(&mut self) -> Result<(), Fault> {
        let mut folder = String::new();
        loop {
            match self.reader.read_event()? {
                Event::Text(text) => folder += &text.into_inner(),
                Event::CData(text) => folder += &text.into_inner(),
                Event::GeneralRef(name) => {
                    folder += &escape::unescape(&format!("&{};", name.into_inner()))?
                }
                Event::End(_) | Event::Eof => break,
                _ => return Err("<source> holds more than a path".into()),
            }
        }
        self.report.sources.insert(folder.trim().to_owned());
        Ok(())
    }

    fn open(&mut self, element: &str, tag: &BytesStart) -> Result<(), Fault> {
        use CoverageFormat::{Cobertura, Jacoco};
        match (self.report.format, element) {
            (Cobertura, "class") => self.open_file(attribute(tag, "filename")?),
            (Cobertura, "line") => {
                // Some tools write a large count as 1.2e+06.
                self.add_line(attribute(tag, "number")?, attribute::<f64>(tag, "hits")? > 0.0)?
            }
            (Jacoco, "package") => self.package = attribute(tag, "name")?,
            (Jacoco, "sourcefile") => {
                let path = format!("{}/{}", self.package, attribute::<String>(tag, "name")?);
                self.open_file(path.trim_start_matches('/').to_owned());
            }
            // `ci` counts the line's instructions that ran.
            (Jacoco, "line") => {
                self.add_line(attribute(tag, "nr")?, attribute::<u64>(tag, "ci")? > 0)?
            }
            _ => {}
        }
        Ok(())
    }

    fn open_file(&mut self, name: String) {
        self.report.open(&name, self.wanted);
        self.file = Some(name);
    }

    fn add_line(&mut self, line: usize, has_run: bool) -> Result<(), Fault> {
        let file = self.file.as_ref().and_then(|name| self.report.files.get_mut(name));
        file.ok_or("<line> stands outside any file")?.add(LineBlock::of_line(line, has_run));
        Ok(())
    }
}

fn attribute<T: FromStr>(tag: &BytesStart, key: &str) -> Result<T, Fault> {
    let found = tag.try_get_attribute(key)?.ok_or_else(|| format!("`{key}` is missing"))?;
    let value = found.normalized_value(XmlVersion::Implicit1_0)?;
    value.trim().parse().map_err(|_| format!("`{key}` is not a number").into())
}
