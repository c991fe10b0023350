(** Facts about the byte strings of Bytes.v. *)
From Coq Require Import Ascii NArith Lia.
From mathcomp Require Import all_ssreflect zify.
From Flex Require Import Bytes.
Set Implicit Arguments.
Unset Strict Implicit.

Lemma card_byte : #|{: byte}| = 2 ^ 8.
Proof.
have bitsV : cancel of_bits bits by do 7!case.
by rewrite (bij_eq_card (Bijective bitsK bitsV)) !card_prod card_bool.
Qed.
Lemma card_bytes n : #|{: n.-tuple byte}| = 2 ^ (8 * n).
Proof. by rewrite card_tuple card_byte -expnM. Qed.

Lemma size_zeros n : size (zeros n) = n. Proof. exact: size_nseq. Qed.

(** * fit and pad *)

Lemma nth_fit n x i : nth zero (fit n x) i = if i < n then nth zero x i else zero.
Proof.
case: ltnP => lt; last by rewrite nth_default ?size_tuple.
by rewrite /fit /= nth_take // nth_cat nth_nseq if_same; case: ltnP => // ?; rewrite nth_default.
Qed.
Lemma eq_bytes n (x y : n.-tuple byte) : (forall i, i < n -> nth zero x i = nth zero y i) -> x = y.
Proof. by move=> e; apply/val_inj/(@eq_from_nth _ zero); rewrite !size_tuple. Qed.
Lemma fit_take n x : n <= size x -> fit n x = take n x :> bytes.
Proof. by move=> le; rewrite /fit /= takel_cat. Qed.
Lemma fit_fill n x : size x <= n -> fit n x = x ++ zeros (n - size x) :> bytes.
Proof. by move=> le; rewrite /fit /= take_cat ltnNge le /= take_nseq // leq_subr. Qed.
Lemma fit_exact n x : size x = n -> fit n x = x :> bytes.
Proof. by move=> <-; rewrite fit_take // take_size. Qed.
Lemma fit_id n (x : n.-tuple byte) : fit n x = x.
Proof. by apply/val_inj/fit_exact/size_tuple. Qed.
Lemma fit_cat n (x : n.-tuple byte) y : fit n (x ++ y) = x.
Proof. by apply: eq_bytes => i lt; rewrite nth_fit nth_cat size_tuple lt. Qed.
Lemma fit_inj n x y : size x = size y -> size x <= n -> fit n x = fit n y -> x = y.
Proof.
move=> e le /(congr1 (@tval _ _)); rewrite !fit_fill -?e // => /eqP.
by rewrite eqseq_cat // => /andP[/eqP].
Qed.
Lemma nth_blank n i : nth zero (blank n) i = zero.
Proof. by rewrite nth_fit nth_nil if_same. Qed.

Lemma pad_inj n x y : size x < n -> size y < n -> pad n x = pad n y -> x = y.
Proof.
have longer a b : size a < n -> pad n a = pad n b -> size a <= size b.
  move=> lt /(congr1 (fun t : n.-tuple byte => nth zero t (size a))).
  by rewrite !nth_fit lt !nth_rcons ltnn eqxx; case: ltngtP.
move=> lx ly e; have same : size x = size y by apply/eqP; rewrite eqn_leq !longer.
by apply: (@rcons_injl _ (byte_of 128)); apply: fit_inj e; rewrite !size_rcons ?same.
Qed.

(** * XOR *)

Lemma xor_byteC : commutative xor_byte.
Proof. by case=> ???????? [????????] /=; congr Ascii; apply: addbC. Qed.
Lemma xor_byteA : associative xor_byte.
Proof. by case=> ???????? [????????] [????????] /=; rewrite !addbA. Qed.
Lemma xor_byte0 : right_id zero xor_byte.
Proof. by case=> ???????? /=; rewrite !addbF. Qed.
Lemma xor_bytexx x : xor_byte x x = zero.
Proof. by case: x => ???????? /=; rewrite !addbb. Qed.

Lemma size_xor x y : size (xor x y) = minn (size x) (size y).
Proof. by rewrite size_map size_zip. Qed.
Lemma nth_xor x y i : i < size x -> i < size y -> nth zero (xor x y) i = xor_byte (nth zero x i) (nth zero y i).
Proof. by elim: x y i => [|a x IH] [|b y] [|i] //=; apply: IH. Qed.
Lemma xorK x y : size x <= size y -> xor (xor x y) y = x.
Proof.
by rewrite /xor; elim: x y => [|a x IH] [|b y] //= /IH ->; rewrite -xor_byteA xor_bytexx xor_byte0.
Qed.

Section Add.
Variable n : nat.
Implicit Types x y z : n.-tuple byte.
Lemma nth_add x y i : nth zero (x ⊕ y) i = xor_byte (nth zero x i) (nth zero y i).
Proof. by rewrite nth_fit; case: ltnP => ?; [rewrite nth_xor | rewrite !nth_default]; rewrite ?size_tuple. Qed.
Lemma addC : commutative (@add n).
Proof. by move=> x y; apply: eq_bytes => i _; rewrite !nth_add xor_byteC. Qed.
Lemma addA : associative (@add n).
Proof. by move=> x y z; apply: eq_bytes => i _; rewrite !nth_add xor_byteA. Qed.
Lemma add0r x : x ⊕ blank n = x.
Proof. by apply: eq_bytes => i _; rewrite nth_add nth_blank xor_byte0. Qed.
Lemma add0l x : blank n ⊕ x = x. Proof. by rewrite addC add0r. Qed.
Lemma addxx x : x ⊕ x = blank n.
Proof. by apply: eq_bytes => i _; rewrite nth_add nth_blank xor_bytexx. Qed.
Lemma addK x y : x ⊕ y ⊕ y = x. Proof. by rewrite -addA addxx add0r. Qed.
Lemma addKl x y : x ⊕ (x ⊕ y) = y. Proof. by rewrite addA addxx add0l. Qed.
Lemma addAC x y z : x ⊕ y ⊕ z = x ⊕ z ⊕ y. Proof. by rewrite -!addA (addC y). Qed.
Lemma addCA x y z : x ⊕ (y ⊕ z) = y ⊕ (x ⊕ z). Proof. by rewrite !addA (addC x). Qed.
Lemma add_injl x : injective (fun y => y ⊕ x). Proof. by move=> y z e; rewrite -(addK y x) e addK. Qed.
Lemma add_injr x : injective (add x). Proof. exact: can_inj (addKl x). Qed.
Lemma add_move x y z : (x ⊕ y == z) = (x == z ⊕ y).
Proof. by apply/eqP/eqP => [<-|->]; rewrite addK. Qed.
End Add.
Lemma fit_add m n (x y : n.-tuple byte) : fit m (x ⊕ y) = fit m x ⊕ fit m y.
Proof. by apply: eq_bytes => i lt; rewrite nth_add nth_fit nth_add !nth_fit lt. Qed.

(** * Blocks *)

Lemma size_blocks n x : size (blocks n x) = size x %/ n. Proof. exact: size_mkseq. Qed.
Lemma size_rest n x : size (rest n x) = size x %% n.
Proof. by rewrite size_drop {1}(divn_eq (size x) n) addKn. Qed.
Lemma join_cons n (x : n.-tuple byte) xs : join (x :: xs) = x ++ join xs. Proof. by []. Qed.
Lemma size_join n (xs : seq (n.-tuple byte)) : size (join xs) = size xs * n.
Proof. by elim: xs => // x xs IH; rewrite join_cons size_cat IH size_tuple. Qed.
Lemma drop_join n (xs : seq (n.-tuple byte)) y i : i <= size xs -> drop (i * n) (join xs ++ y) = join (drop i xs) ++ y.
Proof.
elim: xs i => [|x xs IH] [|i] //; rewrite ?drop0 // ltnS join_cons -catA => /IH <-.
by rewrite mulSn addnC -drop_drop drop_size_cat ?size_tuple.
Qed.
Lemma blocks_join n (xs : seq (n.-tuple byte)) y :
  size y < n -> blocks n (join xs ++ y) = xs /\ rest n (join xs ++ y) = y.
Proof.
move=> lt; have count : size (join xs ++ y) %/ n = size xs.
  by rewrite size_cat size_join divnMDl ?divn_small ?addn0 //; lia.
rewrite /blocks /rest count drop_join // drop_size; split=> //.
apply: (@eq_from_nth _ (blank n)); rewrite size_mkseq // => i li.
by rewrite nth_mkseq // drop_join 1?ltnW // (drop_nth (blank n)) // join_cons -catA fit_cat.
Qed.
Lemma join_blocks n x : 0 < n -> join (blocks n x) ++ rest n x = x.
Proof.
move=> pos; suff [xs [y [-> /(blocks_join xs)[-> ->]]]] :
  exists (xs : seq (n.-tuple byte)) y, x = join xs ++ y /\ size y < n by [].
have [m] := ubnP (size x); elim: m x => // m IH x lt.
case: (ltnP (size x) n) => long; first by exists [::], x.
have [|xs [y [e ly]]] := IH (drop n x); first by rewrite size_drop; lia.
by exists (fit n x :: xs), y; rewrite join_cons -catA -e fit_take // cat_take_drop.
Qed.
Lemma join_inj n : 0 < n -> injective (@join n).
Proof.
move=> pos xs ys e; have [<- _] := @blocks_join n xs [::] pos.
by rewrite e; have [] := @blocks_join n ys [::] pos.
Qed.

(** * Integers *)

Lemma of_intS n v : of_int n.+1 v = ascii_of_N (v mod 256) :: of_int n (v / 256).
Proof. by rewrite -[256%num]/(2 ^ 8)%num -N.land_ones -N.shiftr_div_pow2. Qed.
Lemma to_int_cons b x : to_int (b :: x) = (N_of_ascii b + 256 * to_int x)%num. Proof. by []. Qed.
Lemma size_of_int n v : size (of_int n v) = n.
Proof. by elim: n v => // n IH v; rewrite of_intS /= IH. Qed.
Lemma pow_byte n : (2 ^ N.of_nat (8 * n.+1) = 256 * 2 ^ N.of_nat (8 * n))%num.
Proof. by rewrite -[256%num]/(2 ^ 8)%num -N.pow_add_r; congr N.pow; lia. Qed.
Lemma to_int_bound x : (to_int x < 2 ^ N.of_nat (8 * size x))%num.
Proof.
elim: x => // b x; rewrite to_int_cons [size (_ :: _)]/= pow_byte; have := N_ascii_bounded b.
by move: (N.pow _ _) => m; lia.
Qed.
Lemma to_intK x : of_int (size x) (to_int x) = x.
Proof.
elim: x => // b x IH; rewrite to_int_cons [size (_ :: _)]/= of_intS; have lt := N_ascii_bounded b.
by rewrite N.mul_comm N.mod_add // N.div_add // N.mod_small // N.div_small // ascii_N_embedding IH.
Qed.
Lemma of_intK n v : (v < 2 ^ N.of_nat (8 * n))%num -> to_int (of_int n v) = v.
Proof.
elim: n v => [|n IH] v; first by move/N.lt_1_r ->.
rewrite pow_byte of_intS to_int_cons => lt.
rewrite IH ?N_ascii_embedding; [|exact: N.mod_lt|exact: N.div_lt_upper_bound].
by rewrite N.add_comm -N.div_mod.
Qed.
Lemma byte_of_inj m n : m < 256 -> n < 256 -> byte_of m = byte_of n -> m = n.
Proof. by move=> /ltP lm /ltP ln /(congr1 nat_of_ascii); rewrite !nat_ascii_embedding. Qed.

(** All strings of at most n bytes. *)
Lemma short_strings n : exists dom : seq bytes, forall x, size x <= n -> x \in dom.
Proof.
elim: n => [|n [dom all_in]]; first by exists [:: [::]]; case.
exists ([::] :: [seq b :: x | b <- enum {: byte}, x <- dom]) => -[|b x] le; first exact: mem_head.
by rewrite in_cons (@allpairs_f _ _ _ (@cons byte)) ?orbT ?mem_enum ?all_in.
Qed.
