//! Runs compiled expressions and statements.

use super::{Address, Base, Code, Eval, Fault, Memory, Pass, Step};
use crate::model::BinaryOp;
use crate::zone::{Clock, Reset};

/// Rounds of loops and calls that one evaluation may take.
pub(super) const FUEL: u32 = 20_000_000;

#[derive(PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

impl Memory<'_> {
    /// Evaluates a whole expression.
    #[inline(always)]
    pub fn value(&mut self, code: &Code) -> Eval<i64> {
        self.fuel = FUEL;
        self.eval(code)
    }

    /// Runs a whole update.
    #[inline(always)]
    pub fn update(&mut self, steps: &[Step]) -> Eval<()> {
        self.fuel = FUEL;
        if steps.is_empty() { Ok(()) } else { self.run(steps).map(drop) }
    }

    /// Leaves are evaluated in line, which saves most calls.
    #[inline(always)]
    fn eval(&mut self, code: &Code) -> Eval<i64> {
        match *code {
            Code::Const(value) => Ok(value),
            Code::Load(cell) => Ok(self.cells[cell].into()),
            Code::Within { cell, min, max, inside } => {
                Ok(i64::from((min..=max).contains(&self.cells[cell]) == inside))
            }
            _ => self.eval_inner(code),
        }
    }

    fn eval_inner(&mut self, code: &Code) -> Eval<i64> {
        match code {
            Code::Const(_) | Code::Load(_) | Code::Within { .. } => self.eval(code),
            Code::LoadAt(address) => self.locate(address).map(|cell| self.cells[cell].into()),
            Code::Unary(op, operand) => op.apply(self.eval(operand)?).map_err(Fault::error),
            Code::Binary(op, operands) => {
                op.apply(self.eval(&operands[0])?, self.eval(&operands[1])?).map_err(Fault::error)
            }
            Code::All(parts) | Code::Any(parts) => {
                let decisive = matches!(code, Code::Any(_));
                for part in parts {
                    if (self.eval(part)? != 0) == decisive {
                        return Ok(decisive.into());
                    }
                }
                Ok((!decisive).into())
            }
            Code::Sum(parts) => parts
                .iter()
                .try_fold(0, |sum, part| BinaryOp::Add.apply(sum, self.eval(part)?).map_err(Fault::error)),
            Code::If(parts) => {
                let branch = if self.eval(&parts[0])? != 0 { 1 } else { 2 };
                self.eval(&parts[branch])
            }
            Code::Assign { target, op, value, yields_old } => {
                let cell = self.locate(target)?;
                let value = self.eval(value)?;
                let old = self.cells[cell].into();
                let new = op.map_or(Ok(value), |op| op.apply(old, value)).map_err(Fault::error)?;
                self.store(cell, new)?;
                Ok(if *yields_old { old } else { new })
            }
            Code::Copy(addresses, length) => {
                let (to, from) = (self.locate(&addresses[0])?, self.locate(&addresses[1])?);
                (0..*length).try_for_each(|i| self.store(to + i, self.cells[from + i].into())).map(|()| 0)
            }
            Code::Same(addresses, length) => {
                // The second place may be the result of the same function as the first.
                let start = self.push_cells(&addresses[0], *length)?;
                let second = self.locate(&addresses[1])?;
                let same =
                    self.pending.drain(start..).zip(&self.cells[second..]).all(|(a, &b)| a == b.into());
                Ok(same.into())
            }
            Code::SetClock(operands) => self.set_clock(operands).map(|()| 0),
            Code::Call { function, arguments, result } => self.call(*function, arguments, *result),
            Code::Unsupported(feature) => Err(Fault::unsupported(feature)),
        }
    }

    #[inline(always)]
    fn locate(&mut self, address: &Address) -> Eval<usize> {
        address.as_fixed().map_or_else(|| self.locate_inner(address), Ok)
    }

    fn locate_inner(&mut self, address: &Address) -> Eval<usize> {
        let mut cell = address.offset;
        cell += match &address.base {
            Base::Zero => 0,
            Base::Pointer(pointer) => self.cells[*pointer] as usize,
            Base::After(call) => self.eval(call).map(|_| 0)?,
            Base::Either(either) => {
                let chosen = if self.eval(&either.0)? != 0 { &either.1 } else { &either.2 };
                self.locate(chosen)?
            }
        };
        for index in &address.indices {
            let value = self.eval(&index.value)?;
            let position = value.wrapping_sub(index.first) as u64;
            if position >= index.length as u64 {
                let array = self.program.network.qualified_name(index.array);
                let (first, last) = (index.first, index.first + index.length as i64 - 1);
                return Err(Fault::error(format!("index {value} of `{array}` is outside {first} to {last}")));
            }
            cell += position as usize * index.stride;
        }
        Ok(cell)
    }

    /// Returns where they start among the pending values.
    fn push_cells(&mut self, address: &Address, length: usize) -> Eval<usize> {
        let first = self.locate(address)?;
        self.pending.extend(self.cells[first..first + length].iter().map(|&value| i64::from(value)));
        Ok(self.pending.len() - length)
    }

    fn set_clock(&mut self, [clock, from, offset]: &[Code; 3]) -> Eval<()> {
        let (clock, from) = (Clock(self.eval(clock)? as u32), Clock(self.eval(from)? as u32));
        let offset = self.eval(offset)?;
        if offset < 0 {
            let name = self.program.layout.clock_name(self.program.network, clock);
            return Err(match from {
                Clock::ZERO => {
                    Fault::error(format!("the clock `{name}` would be {offset}, which is negative"))
                }
                _ => Fault::unsupported(format!("subtraction in an assignment to the clock `{name}`")),
            });
        }
        let (from, earlier) = Reset::origin(&self.resets, from);
        self.record(Reset { clock, from, offset: offset + earlier });
        Ok(())
    }

    #[inline(always)]
    fn record(&mut self, reset: Reset) {
        match self.resets.iter_mut().find(|earlier| earlier.clock == reset.clock) {
            Some(earlier) => *earlier = reset,
            None => self.resets.push(reset),
        }
    }

    fn call(&mut self, function: usize, arguments: &[(usize, Pass)], result: Option<usize>) -> Eval<i64> {
        self.burn()?;
        // An argument may call the same function, so no parameter is set until all are known.
        let start = self.pending.len();
        for (_, pass) in arguments {
            let value = match pass {
                Pass::Value(code) => self.eval(code)?,
                Pass::Reference(address) => self.locate(address)? as i64,
                Pass::Cells(address, length) => {
                    self.push_cells(address, *length)?;
                    continue;
                }
            };
            self.pending.push(value);
        }
        let mut next = start;
        for (first, pass) in arguments {
            let length = if let Pass::Cells(_, length) = pass { *length } else { 1 };
            (0..length).try_for_each(|i| self.store(first + i, self.pending[next + i]))?;
            next += length;
        }
        self.pending.truncate(start);
        match (self.run(&self.program.functions[function])?, result) {
            (_, None) => Ok(0),
            (Flow::Return, Some(result)) => Ok(self.cells[result].into()),
            (_, Some(_)) => {
                let name = &self.program.network.functions[function].name;
                Err(Fault::error(format!("the function `{name}` ends without returning a value")))
            }
        }
    }

    #[inline(always)]
    fn burn(&mut self) -> Eval<()> {
        self.fuel -= 1;
        if self.fuel == 0 {
            return Err(Fault::unsupported(format!("a function that has not ended after {FUEL} steps")));
        }
        Ok(())
    }

    fn run(&mut self, steps: &[Step]) -> Eval<Flow> {
        for step in steps {
            let flow = match step {
                Step::Do(code) => self.eval_inner(code).map(|_| Flow::Next)?,
                &Step::Reset(clock) => {
                    self.record(Reset { clock, from: Clock::ZERO, offset: 0 });
                    Flow::Next
                }
                Step::Initialise(cells) => {
                    self.cells[cells.clone()].copy_from_slice(&self.program.layout.initial[cells.clone()]);
                    Flow::Next
                }
                Step::If(condition, then, otherwise) => {
                    let branch = if self.eval(condition)? != 0 { then } else { otherwise };
                    self.run(branch)?
                }
                Step::Loop { condition, at_least_once, body, step } => {
                    self.repeat(body, |memory, round| {
                        if round > 0 {
                            memory.run(step)?;
                        }
                        Ok(round == 0 && *at_least_once || memory.eval(condition)? != 0)
                    })?
                }
                Step::ForEach(cell, body) => self.repeat(body, |memory, round| {
                    let range = memory.program.layout.cells[*cell];
                    let value = i64::from(range.min) + round;
                    memory.cells[*cell] = value.min(range.max.into()) as i32;
                    Ok(value <= range.max.into())
                })?,
                Step::Break => Flow::Break,
                Step::Continue => Flow::Continue,
                Step::Return => Flow::Return,
            };
            if flow != Flow::Next {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    /// Runs `body` as long as `begin`, given the number of the round, agrees.
    #[inline(always)]
    fn repeat(&mut self, body: &[Step], begin: impl Fn(&mut Self, i64) -> Eval<bool>) -> Eval<Flow> {
        let mut round = 0;
        while begin(self, round)? {
            self.burn()?;
            match self.run(body)? {
                Flow::Break => break,
                Flow::Return => return Ok(Flow::Return),
                Flow::Next | Flow::Continue => round += 1,
            }
        }
        Ok(Flow::Next)
    }
}
