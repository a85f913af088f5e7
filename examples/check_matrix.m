function check_matrix(folder)
% Checks the .mat files of the `matrix` example, run with GPRINT_SAVE_FORMAT=mat:
%   octave-cli --path examples --eval "check_matrix('saved')"
load(fullfile(folder, 'x_inspect_launch0_block0_thread0_1.mat'), 'x');
load(fullfile(folder, 'y_inspect_launch0_block0_thread0_1.mat'), 'y');
load(fullfile(folder, 'y_host.mat'), 'y_host');
assert(isequal(size(x), [32 32]) && numel(unique(x)) == numel(x), 'x is no random 32x32 matrix');
[i, j] = ndgrid(1:32);
expected = x.^2 ./ (i + j);
assert(all(abs(y(:) - expected(:)) <= 1e-15 * expected(:)), 'the kernel''s y differs');
assert(isequal(y_host, y), 'the host''s y differs');
disp('y and y_host agree with this computation');
end
