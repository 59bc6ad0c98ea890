//! The constants that decide what the estimator for fields finds, each with its reason.

/// With fewer cells there is little to pool, and they are fitted like any other series.
pub const FEWEST_CELLS: usize = 12;
/// A stated distance asks for any edge within it. The general estimator finds those of every kind, and is affordable
/// below this many cells.
pub const FEWEST_CELLS_WITHIN_A_DISTANCE: usize = 100;
/// The longest lag that may be asked for, which bounds the cost of each equation.
pub const MAX_LAGS: usize = 48;
/// Every regressor is taken to have at least this variance of its own, as a share of its whole variance. Without it,
/// a field that was rebuilt from a few patterns would have singular regressions.
pub const NOISE_FLOOR: f64 = 1e-4;

// Drivers.

/// The drivers end where the variance of one principal component is this many times that of the next. Smooth weather
/// alone leaves steps of up to about 1.35 on a small grid.
pub const LEAST_STEP: f64 = 1.4;
/// That step must also be this many of its standard errors (North et al. 1982), which matters in short records.
pub const STEP_ERRORS: f64 = 3.0;
/// There is at most one driver for so many variables. The last components of a few variables fall off by chance.
pub const VARIABLES_PER_DRIVER: usize = 4;
/// Subspace iteration carries so many spare components, and makes so many passes, for the leading ones to converge.
pub const SPARE_COMPONENTS: usize = 12;
pub const PASSES: usize = 5;
/// Varimax usually converges within twenty iterations.
pub const VARIMAX_ITERATIONS: usize = 100;
/// Varimax keeps patterns orthogonal, so it gives two that overlap a false rim of the opposite sign. Values under this
/// share of a pattern's peak are then drawn toward zero, so many times.
pub const FAINT_SHARE: f64 = 0.1;
pub const OBLIQUE_ROUNDS: usize = 10;
/// The weather in each component that is kept, as a share of the first that is not. That one was the luckiest of many.
pub const WEATHER_SHARE: f64 = 0.7;

// Transport.

/// The lags of its own past that each cell has beside its neighbours. The second allows for time averages and for
/// measurement noise.
pub const OWN_LAGS: usize = 2;
/// The periods that cross-validation and the jackknife leave out in turn.
pub const PERIODS: usize = 12;
/// Neighbours are taken to share all but at least this part of their weather. Otherwise the estimate would rest on the
/// finest scales, which in a gridded product come from its interpolation.
pub const UNSHARED_WEATHER: f64 = 0.05;
/// The ridge on the weights of neighbours, for each row and in units of the unshared weather. It keeps the mixing of a
/// very smooth field from resting on tiny differences.
pub const NEIGHBOUR_RIDGE: f64 = 0.01;
/// In one pass of pooling a cell swaps this share of its evidence with each neighbour. After n passes that has spread
/// with a standard deviation of √n / 2 cells.
pub const SWAPPED_SHARE: f64 = 0.125;
/// The passes are doubled while that helps, up to this many, which reach about 6 cells.
pub const MAX_POOLING_PASSES: usize = 128;
/// The expected share of the cells with significant transport that have none.
pub const FALSE_DISCOVERY_RATE: f64 = 0.05;
/// The prior of the flows is a mixture of normal distributions, with these widths in standard errors.
pub const PRIOR_WIDTHS: [f64; 6] = [0.0, 2.0, 4.0, 8.0, 16.0, 32.0];
/// So many cells without any flow are added to those that the prior is fitted to, so that it leans toward none.
pub const STILL_CELLS: f64 = 10.0;
pub const PRIOR_ITERATIONS: usize = 100;
/// The least probability of an arrow between neighbours. Where anything flows at all, a coin would get a half.
pub const PROBABLE: f64 = 0.8;
/// A negative weight is an effect of its own, and no part of a flow, if it is so many times the size of the weight opposite.
pub const ONE_SIDED: f64 = 4.0;
/// The most that the mean weight of two opposite sides may be, unless a swifter flow needs it. More would make a chequered pattern grow.
pub const MOST_MIXING: f64 = 0.25;

// Other edges.

/// Of more possible parents, only so many are searched: those most like what the equation leaves unexplained.
pub const MAX_CANDIDATES: usize = 40;
/// An edge must explain this share of its effect's remaining variance. Drivers carry some weather, and the error of one
/// would otherwise be corrected by the others.
pub const LEAST_EFFECT: f64 = 0.03;
/// The penalty of an edge leaves fewer than so many to be expected by chance among all equations together.
pub const FALSE_EDGES: f64 = 0.1;
