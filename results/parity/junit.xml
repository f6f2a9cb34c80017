<?xml version='1.0' encoding='utf-8'?>
<testsuites>
  <testsuite tests="27" failures="0" errors="0" name="widebench.parity">
    <testcase classname="widebench.parity" name="pca" time="0.006">
      <system-out>pca: pass (equal in its determined part; error 3.59e-12, tolerance 1e-08, R against itself 1.58e-10).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="lpe" time="0.024">
      <system-out>lpe: pass (equal in its determined part; error 1.91e-12, tolerance 1e-08, R against itself 2.38e-12).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="pflpp" time="0.026">
      <system-out>pflpp: pass (equal in distribution; error 1.46, tolerance 3, R against itself 0.886).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="rndproj" time="0.010">
      <system-out>rndproj: pass (identical; error 1.44e-15, tolerance 1e-08, R against itself 4.34e-14).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="fscore" time="0.014">
      <system-out>fscore: pass (identical; error 0, tolerance 0, R against itself 0.01).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="lsls" time="0.005">
      <system-out>lsls: pass (equal in distribution; error 1.85, tolerance 3, R against itself 2.08).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="lfda" time="0.549">
      <system-out>lfda: pass (equal in distribution; error 1.25, tolerance 3, R against itself 2.1).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="mmc" time="0.019">
      <system-out>mmc: pass (equal in its determined part; error 1.65e-14, tolerance 1e-08, R against itself 6.27e-15).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="save" time="0.030">
      <system-out>save: pass (equal in its determined part; error 2.34e-13, tolerance 1e-08, R against itself 9.19e-14).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="slpe" time="0.044">
      <system-out>slpe: pass (equal in distribution; error 2.37, tolerance 3, R against itself 2.06). R has no output in 1 of 66 trials. On Colon, fold 1: NA/NaN/Inf in foreign function call (arg 1) R warned: * do.slpe : target 'ndim' is larger than intrinsic data dimension achieved from PCA.</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="mds" time="0.156">
      <system-out>mds: pass (equal up to sign; error 1.04e-13, tolerance 1e-08, R against itself 7.28e-14).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="mmds" time="0.123">
      <system-out>mmds: pass (equal up to sign; error 6.34e-14, tolerance 1e-08, R against itself 5.64e-14).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="lle" time="0.136">
      <system-out>lle: pass (equal in its determined part; error 9.89e-12, tolerance 1e-08, R against itself 3.77e-11).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="npe" time="0.177">
      <system-out>npe: pass (equal up to sign; error 2.22e-10, tolerance 1e-08, R against itself 3.25e-10).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="lea" time="0.192">
      <system-out>lea: pass (equal in distribution; error 1, tolerance 3, R against itself 1.82).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="sne" time="0.459">
      <system-out>sne: pass (identical; error 7.4e-05, tolerance 0.001, R against itself 0.0204). Compared at widths 2 and 10, on at most 200 columns. R is known to stop at the paper's width; it did on 6 of 6 folds: * do.tsne : t-SNE not successful; having either Inf or NA values.</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="autoencoder" time="4.693">
      <system-out>autoencoder: pass (identical; error 3.77e-15, tolerance 1e-08, R against itself 1.9e-08).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="svmrfe" time="0.692">
      <system-out>svmrfe: pass (identical; error 0, tolerance 0, R against itself 0.025). R's implementation: e1071 loop.</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="ros" time="0.003">
      <system-out>ros: pass (identical; error 0, tolerance 0, R against itself 1.05).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="rus" time="0.002">
      <system-out>rus: pass (identical; error 0, tolerance 0, R against itself 0.364).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="smote" time="0.016">
      <system-out>smote: pass (identical; error 0, tolerance 1e-08, R against itself 9.8e-14).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="knn" time="0.002">
      <system-out>knn: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="svmg" time="0.014">
      <system-out>svmg: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="c45" time="0.129">
      <system-out>c45: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="rf" time="0.068">
      <system-out>rf: pass (identical; error 0, tolerance 0, R against itself 0.0238).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="nbayes" time="0.054">
      <system-out>nbayes: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.parity" name="outofsample" time="0.140">
      <system-out>outofsample: pass (identical; error 6.83e-15, tolerance 1e-08, R against itself 6.01e-14).</system-out>
    </testcase>
  </testsuite>
  <testsuite tests="27" failures="0" errors="0" name="widebench.recordings">
    <testcase classname="widebench.recordings" name="pca" time="0.007">
      <system-out>pca: pass (equal in its determined part; error 0, tolerance 1e-08, R against itself 1.58e-10).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="lpe" time="0.044">
      <system-out>lpe: pass (equal in its determined part; error 0, tolerance 1e-08, R against itself 2.38e-12).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="pflpp" time="0.038">
      <system-out>pflpp: pass (equal in distribution; error 0, tolerance 3, R against itself 0.886).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="rndproj" time="0.018">
      <system-out>rndproj: pass (identical; error 0, tolerance 1e-08, R against itself 4.34e-14).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="fscore" time="0.027">
      <system-out>fscore: pass (identical; error 0, tolerance 0, R against itself 0.01).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="lsls" time="0.008">
      <system-out>lsls: pass (equal in distribution; error 0, tolerance 3, R against itself 2.08).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="lfda" time="1.099">
      <system-out>lfda: pass (equal in distribution; error 0, tolerance 3, R against itself 2.1).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="mmc" time="0.035">
      <system-out>mmc: pass (equal in its determined part; error 0, tolerance 1e-08, R against itself 6.27e-15).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="save" time="0.047">
      <system-out>save: pass (equal in its determined part; error 0, tolerance 1e-08, R against itself 6.63e-14).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="slpe" time="0.074">
      <system-out>slpe: pass (equal in distribution; error 0, tolerance 3, R against itself 2.06). R has no output in 1 of 63 trials. On Colon, fold 1: NA/NaN/Inf in foreign function call (arg 1) R warned: * do.slpe : target 'ndim' is larger than intrinsic data dimension achieved from PCA.</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="mds" time="0.312">
      <system-out>mds: pass (equal up to sign; error 0, tolerance 1e-08, R against itself 7.28e-14).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="mmds" time="0.267">
      <system-out>mmds: pass (equal up to sign; error 0, tolerance 1e-08, R against itself 5.64e-14).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="lle" time="0.270">
      <system-out>lle: pass (equal in its determined part; error 0, tolerance 1e-08, R against itself 3.77e-11).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="npe" time="0.344">
      <system-out>npe: pass (equal up to sign; error 0, tolerance 1e-08, R against itself 3.25e-10).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="lea" time="0.339">
      <system-out>lea: pass (equal in distribution; error 0, tolerance 3, R against itself 1.82).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="sne" time="0.847">
      <system-out>sne: pass (identical; error 0, tolerance 0.001, R against itself 0.0204). Compared at widths 2 and 10, on at most 200 columns. R is known to stop at the paper's width; it did on 3 of 3 folds: * do.tsne : t-SNE not successful; having either Inf or NA values.</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="autoencoder" time="11.061">
      <system-out>autoencoder: pass (identical; error 0, tolerance 1e-08, R against itself 1.9e-08).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="svmrfe" time="1.548">
      <system-out>svmrfe: pass (identical; error 0, tolerance 0, R against itself 0.025). R's implementation: e1071 loop.</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="ros" time="0.008">
      <system-out>ros: pass (identical; error 0, tolerance 0, R against itself 1.05).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="rus" time="0.009">
      <system-out>rus: pass (identical; error 0, tolerance 0, R against itself 0.364).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="smote" time="0.021">
      <system-out>smote: pass (identical; error 0, tolerance 1e-08, R against itself 9.8e-14).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="knn" time="0.002">
      <system-out>knn: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="svmg" time="0.028">
      <system-out>svmg: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="c45" time="0.268">
      <system-out>c45: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="rf" time="0.131">
      <system-out>rf: pass (identical; error 0, tolerance 0, R against itself 0.0238).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="nbayes" time="0.107">
      <system-out>nbayes: pass (identical; error 0, tolerance 0, R against itself 0).</system-out>
    </testcase>
    <testcase classname="widebench.recordings" name="outofsample" time="0.277">
      <system-out>outofsample: pass (identical; error 0, tolerance 1e-08, R against itself 6.01e-14).</system-out>
    </testcase>
  </testsuite>
</testsuites>