//! Runs compiled code on the cells of one discrete state. Writes are logged, so a transition can be taken back.

use super::{Address, Base, Code, Pass, Program, Step, Test};
use crate::model::{BinaryOp, EdgeId};
use crate::zone::{Bound, Clock, Constraint, Reset};

/// Rounds of loops and calls that one evaluation may take.
const FUEL: u32 = 20_000_000;

/// What stops the evaluation of a model's code.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub kind: FaultKind,
    pub message: String,
    pub edge: Option<EdgeId>,
    /// What the clocks satisfy when it happens.
    pub guard: Vec<Constraint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FaultKind {
    /// The model does something that has no meaning.
    Error,
    /// The engine cannot tell what the model does.
    Unsupported,
}

pub(crate) type Eval<T> = Result<T, Box<Fault>>;

impl Fault {
    #[cold]
    fn new(kind: FaultKind, message: String) -> Box<Self> {
        Box::new(Self { kind, message, edge: None, guard: Vec::new() })
    }

    #[cold]
    pub fn error(message: impl Into<String>) -> Box<Self> {
        Self::new(FaultKind::Error, message.into())
    }

    #[cold]
    pub fn unsupported(message: impl Into<String>) -> Box<Self> {
        Self::new(FaultKind::Unsupported, message.into())
    }

    #[cold]
    pub fn on(mut self: Box<Self>, edge: EdgeId) -> Box<Self> {
        self.edge.get_or_insert(edge);
        self
    }
}

#[derive(PartialEq, Eq)]
enum Flow {
    Next,
    Break,
    Continue,
    Return,
}

#[derive(Clone)]
pub(crate) struct Memory<'a> {
    pub program: &'a Program<'a>,
    pub cells: Vec<i32>,
    /// The stored cells, packed. It is kept in step with them.
    pub packed: Vec<u32>,
    /// The clocks that have been set since this was cleared.
    pub resets: Vec<Reset>,
    log: Vec<(u32, i32)>,
    /// Arguments on their way into a call.
    pending: Vec<i64>,
    fuel: u32,
}

impl<'a> Memory<'a> {
    /// Every variable has its initial value and every process is in its location 0.
    pub fn new(program: &'a Program<'a>) -> Self {
        let layout = &program.layout;
        let mut memory = Self {
            program,
            cells: layout.initial.clone(),
            packed: vec![0; layout.words],
            resets: Vec::new(),
            log: Vec::new(),
            pending: Vec::new(),
            fuel: FUEL,
        };
        layout.stored.iter().for_each(|&(cell, _)| memory.put(cell, layout.initial[cell]));
        memory
    }

    /// Moves to a stored state.
    pub fn load(&mut self, key: &[u32], meta: &[u32]) {
        let (own_key, own_meta) = self.packed.split_at_mut(key.len());
        own_key.copy_from_slice(key);
        own_meta.copy_from_slice(meta);
        for &(index, cell) in &self.program.layout.stored {
            let bits = (self.packed[cell.word as usize] & cell.mask) >> cell.shift;
            self.cells[index] = cell.min.wrapping_add(bits as i32);
        }
        self.log.clear();
    }

    /// Makes all writes so far final.
    pub fn forget(&mut self) {
        self.log.clear();
    }

    /// A point to come back to with [`Self::undo`].
    pub fn mark(&self) -> usize {
        self.log.len()
    }

    #[inline]
    pub fn undo(&mut self, mark: usize) {
        while self.log.len() > mark
            && let Some((cell, old)) = self.log.pop()
        {
            self.put(cell as usize, old);
        }
    }

    #[inline(always)]
    fn put(&mut self, index: usize, value: i32) {
        self.cells[index] = value;
        let cell = &self.program.layout.cells[index];
        if cell.mask != 0 {
            let word = &mut self.packed[cell.word as usize];
            *word = *word & !cell.mask | (value.wrapping_sub(cell.min) as u32) << cell.shift;
        }
    }

    /// Writes a value that is known to be in range.
    #[inline(always)]
    pub fn set(&mut self, cell: usize, value: i32) {
        if self.program.layout.cells[cell].mask != 0 {
            self.log.push((cell as u32, self.cells[cell]));
        }
        self.put(cell, value);
    }

    #[inline(always)]
    fn store(&mut self, cell: usize, value: i64) -> Eval<()> {
        let range = &self.program.layout.cells[cell];
        if value < range.min.into() || value > range.max.into() {
            return Err(self.out_of_range(cell, value));
        }
        self.set(cell, value as i32);
        Ok(())
    }

    #[cold]
    fn out_of_range(&self, cell: usize, value: i64) -> Box<Fault> {
        let layout = &self.program.layout;
        let (name, range) = (layout.name(self.program.network, cell), layout.cells[cell]);
        Fault::error(format!("`{name}` would be {value}, outside its range {} to {}", range.min, range.max))
    }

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

    /// Evaluates a convex condition: `false`, or `true` with its clock constraints appended to `out`.
    #[inline(always)]
    pub fn gather(&mut self, test: &Test, out: &mut Vec<Constraint>) -> Eval<bool> {
        match test {
            Test::Data(code) => Ok(self.value(code)? != 0),
            Test::Fixed(constraint) => {
                out.push(*constraint);
                Ok(true)
            }
            _ => self.gather_inner(test, out),
        }
    }

    fn gather_inner(&mut self, test: &Test, out: &mut Vec<Constraint>) -> Eval<bool> {
        let start = out.len();
        match test {
            Test::Data(_) | Test::Fixed(_) => self.gather(test, out),
            Test::Clock { operands, strict } => {
                let [left, right, bound] = &**operands;
                let (left, right) = (Clock(self.value(left)? as u32), Clock(self.value(right)? as u32));
                out.push(Constraint { left, right, bound: Bound::new(self.value(bound)?, *strict) });
                Ok(true)
            }
            Test::All(parts) => {
                for part in parts {
                    if !self.gather(part, out)? {
                        out.truncate(start);
                        return Ok(false);
                    }
                }
                Ok(true)
            }
            Test::Any(parts) => {
                let mut cases = 0;
                for part in parts {
                    let before = out.len();
                    if self.gather(part, out)? {
                        if out.len() == before {
                            out.truncate(start);
                            return Ok(true);
                        }
                        cases += 1;
                    }
                }
                if cases > 1 {
                    Err(Fault::unsupported("an invariant that is not convex"))
                } else {
                    Ok(cases == 1)
                }
            }
            Test::Deadlock(_) => Err(Fault::unsupported("`deadlock` outside a query")),
        }
    }
}
