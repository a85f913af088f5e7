% Runs examples/mex in Octave. The working folder has the MEX file.
x = reshape(1:700, 20, 35) / 7;
[i, j] = ndgrid(1:20, 1:35);
expected = x .^ 2 ./ (i + j);
threads = @() numel(glob('/proc/self/task/*'));
is_loaded = @() ~isempty(strfind(fileread('/proc/self/maps'), 'square_over_sum.mex'));
before = threads();

for pass = 1:3
  % evalc sees what goes through mexPrintf, and nothing that goes to stdout.
  shown = evalc('y = square_over_sum(x);');
  assert(y, expected);
  assert(load('y.mat').y, expected);
  delete('y.mat');
  lines = strsplit(strtrim(shown), "\n");
  assert(lines{1}, sprintf('y(20,35) = %.4f', expected(end)));
  assert(str2num(strjoin(lines(2:end), ';')), expected(1:4, 1:6), 5e-5);

  fail('square_over_sum([1 2; NaN 4])', 'block 0 thread 1: .* x\(2,1\) is NaN');
  fail('square_over_sum("x")', 'real doubles');
  assert(is_loaded());
  % Octave's `clear mex` clears a variable of that name; this does what MATLAB's does.
  clear mex; clear -f;
  assert(~is_loaded());
end

% A thread is listed for a moment after it has been joined.
for tries = 1:100
  if threads() > before, pause(0.1); end
end
assert(threads() <= before);
